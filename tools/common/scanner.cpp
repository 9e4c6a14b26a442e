#include "common/scanner.hpp"

#include <algorithm>

namespace kiln::impl::tools {

Scanner::Scanner(const std::string& providers)
    : context_(std::async(std::launch::async, [providers] { return OpenContext(providers); })) {}

void Scanner::SetRules(const scan::Rules& rules) {
  session_ = std::make_unique<scan::Session>(context(), rules);
}

std::vector<scan::Match> Scanner::Scan(const Batch& batch) {
  std::vector<scan::Match> matches =
      batch.kind == Batch::Kind::kWholeTexts ? ScanWholeTexts(batch) : ScanPiece(batch);
  std::ranges::sort(matches, {}, [](scan::Match m) { return std::pair(m.region, m.pattern); });
  return matches;
}

std::vector<scan::Match> Scanner::ScanWholeTexts(const Batch& batch) {
  std::vector<scan::Match> matches = session_->Scan(batch.text(), batch.starts);
  if (batch.decoded.empty()) return matches;

  std::vector<std::string_view> decoded;
  std::vector<uint64_t> regions;
  for (const auto& [region, text] : batch.decoded) {
    regions.push_back(region);
    decoded.emplace_back(text);
  }
  for (const auto& [index, pattern] : session_->Scan(decoded)) {
    matches.push_back({.region = regions[index], .pattern = pattern});
  }
  return matches;
}

std::vector<scan::Match> Scanner::ScanPiece(const Batch& batch) {
  if (batch.kind != Batch::Kind::kBrokenOff) {
    const std::vector<std::string_view> readings = batch.readings(0);
    while (streams_.size() < readings.size()) streams_.emplace_back(*session_);
    for (size_t i = 0; i < readings.size(); ++i) streams_[i].Write(readings[i]);
  }
  if (batch.kind == Batch::Kind::kPiece) return {};

  std::vector<scan::Match> matches;
  if (batch.kind == Batch::Kind::kLastPiece) {
    for (scan::Stream& stream : streams_) {
      std::ranges::copy(stream.Finish(), std::back_inserter(matches));
    }
  }
  streams_.clear();
  return matches;
}

}  // namespace kiln::impl::tools
