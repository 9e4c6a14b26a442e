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

  std::vector<std::string> decoded;
  std::vector<uint64_t> regions;
  for (size_t region = 0; region < batch.starts.size(); ++region) {
    const std::string_view file = batch.region(region);
    std::optional<Utf16Decoder> decoder = Utf16Decoder::For(file);
    if (!decoder) continue;
    decoded.push_back(decoder->Decode(file));
    regions.push_back(region);
  }
  if (decoded.empty()) return matches;
  for (const auto& [index, pattern] : session_->Scan(decoded)) {
    matches.push_back({.region = regions[index], .pattern = pattern});
  }
  return matches;
}

std::vector<scan::Match> Scanner::ScanPiece(const Batch& batch) {
  const std::string_view piece = batch.text();
  if (streams_.empty()) {
    decoder_ = Utf16Decoder::For(piece);
    while (streams_.size() < (decoder_ ? 2U : 1U)) streams_.emplace_back(*session_);
  }
  streams_.front().Write(piece);
  if (decoder_) {
    const std::string decoded = decoder_->Decode(piece);
    streams_.back().Write(decoded);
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
