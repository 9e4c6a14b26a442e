#pragma once

#include <future>

#include "common/batcher.hpp"
#include "common/tool.hpp"
#include "common/utf16.hpp"

namespace kiln::tools {

// Scans batches on one provider. If the user named no id, and the device fails, the work is
// repeated on the next provider.
class Scanner {
 public:
  // Starts to open the provider, which takes about as long as loading the rules does.
  explicit Scanner(std::string provider);

  // Once, before any scan.
  void SetRules(scan::Rules rules);

  // A region is an index into the batch's origins. A text in pieces has its matches with the last.
  // One that starts with UTF-16's byte order mark is scanned both as it is and as UTF-8.
  std::vector<scan::Match> Scan(const Batch& batch);

  // These two are about the provider that is in use now.
  [[nodiscard]] Context context() const;
  [[nodiscard]] bool is_on_host() const { return tried_.back() == Providers().back().id; }

 private:
  std::vector<scan::Match> ScanWholeTexts(const Batch& batch);
  std::vector<scan::Match> ScanPiece(const Batch& batch);
  void Open();
  void OnWorkingProvider(const std::function<void()>& work);

  std::string provider_;
  std::optional<scan::Rules> rules_;
  std::vector<uint32_t> tried_;  // The last is in use.
  std::future<Context> first_context_;
  std::optional<Context> context_;
  std::optional<scan::Session> session_;
  // For the text in pieces. The second stream has its decoded text.
  std::vector<scan::Stream> streams_;
  std::optional<Utf16Decoder> decoder_;
};

}  // namespace kiln::tools
