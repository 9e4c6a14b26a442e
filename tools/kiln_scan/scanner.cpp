#include "kiln_scan/scanner.hpp"

#include <algorithm>

namespace kiln::impl::tools {

void Scanner::SetRules(const scan::Rules& rules) {
  session_ = std::make_unique<scan::Session>(contexts_.For(0), rules);
}

const scan::Session& Scanner::SessionFor(uint64_t bytes) {
  if (const Context context = contexts_.For(bytes); context.get() != session_->context().get()) {
    *session_ = scan::Session(context, session_->rules());
    for (scan::Stream& stream : streams_) stream.MoveTo(*session_);
  }
  return *session_;
}

std::optional<Context> Scanner::card() const {
  const uint32_t id = session_->provider();
  const bool is_card = id != UINT32_MAX && Providers().at(id).type == KILN_TYPE_GPU;
  return is_card ? std::optional(session_->context()) : std::nullopt;
}

std::vector<scan::Match> Scanner::Scan(const Batch& batch) {
  std::vector<scan::Match> matches =
      batch.kind == Batch::Kind::kWholeTexts ? ScanWholeTexts(batch) : ScanPiece(batch);
  std::ranges::sort(matches, {}, [](scan::Match m) { return std::pair(m.region, m.pattern); });
  return matches;
}

std::vector<scan::Match> Scanner::ScanWholeTexts(const Batch& batch) {
  std::vector<scan::Match> matches = SessionFor(batch.size).Scan(batch.text(), batch.starts);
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
    const scan::Session& session = SessionFor(batch.size);
    while (streams_.size() < readings.size()) streams_.emplace_back(session);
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
