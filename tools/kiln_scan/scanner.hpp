#pragma once

#include "common/tool.hpp"
#include "kiln_scan/batcher.hpp"

namespace kiln::tools {

// Scans batches on one provider. If the user named no id, and the device fails, the work is
// repeated on the next provider.
class Scanner {
 public:
  Scanner(std::string provider, scan::Rules rules);

  // A region is an index into the batch's paths. A file in pieces has its matches with the last.
  std::vector<scan::Match> Scan(const Batch& batch);

 private:
  void Open();
  void OnWorkingProvider(const std::function<void()>& work);

  std::string provider_;
  scan::Rules rules_;
  std::vector<uint32_t> tried_;  // The last is in use.
  std::optional<scan::Session> session_;
  std::optional<scan::Stream> stream_;
};

}  // namespace kiln::tools
