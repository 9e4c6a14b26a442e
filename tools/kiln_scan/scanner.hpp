#pragma once

#include "common/context_choice.hpp"
#include "kiln_scan/batcher.hpp"

namespace kiln::impl::tools {

// Scans batches on the providers that ContextChoice gives.
class Scanner {
 public:
  explicit Scanner(const std::string& providers) : contexts_(providers) {}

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

  ContextChoice contexts_;
  std::unique_ptr<scan::Session> session_;
  // A text in pieces has a stream for each of its readings.
  std::vector<scan::Stream> streams_;
};

}  // namespace kiln::impl::tools
