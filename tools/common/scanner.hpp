#pragma once

#include <future>

#include "common/batcher.hpp"
#include "common/tool.hpp"

namespace kiln::impl::tools {

// Scans batches on the providers that the user named. If the user named none, it begins on the
// host, and looks for devices only once there has been so much text that one might win its start
// back.
class Scanner {
 public:
  // Starts to open the provider, which takes about as long as loading the rules does.
  explicit Scanner(const std::string& providers);

  // Call this once, before any scan.
  void SetRules(const scan::Rules& rules);

  // Returns the session for so many more bytes of text.
  const scan::Session& SessionFor(uint64_t bytes);
  // Returns the context of the card that has scanned the latest batch, if one has.
  [[nodiscard]] std::optional<Context> card() const;

  // A region is an index into the batch's origins. A text in pieces has its matches with the last.
  std::vector<scan::Match> Scan(const Batch& batch);

 private:
  std::vector<scan::Match> ScanWholeTexts(const Batch& batch);
  std::vector<scan::Match> ScanPiece(const Batch& batch);

  bool may_look_for_devices_;
  std::future<Context> first_context_;
  std::unique_ptr<scan::Session> session_;
  uint64_t bytes_ = 0;
  // A text in pieces has a stream for each of its readings.
  std::vector<scan::Stream> streams_;
};

}  // namespace kiln::impl::tools
