#include "common/scanner.hpp"

#include <algorithm>

namespace kiln::tools {

Scanner::Scanner(std::string provider) : provider_(std::move(provider)) {
  first_context_ = std::async(std::launch::async, [this] {
    tried_ = ParseProviders(provider_);
    if (tried_.size() != 1) Fail(KILN_ERROR_INVALID_ARGUMENT, "--provider must name one provider");
    return OpenContext(tried_.back());
  });
}

void Scanner::SetRules(scan::Rules rules) {
  rules_ = std::move(rules);
  OnWorkingProvider([] {});
}

Context Scanner::context() const {
  if (!context_) Fail(KILN_ERROR_INTERNAL, "the scanner has no rules");
  return *context_;
}

std::vector<scan::Match> Scanner::Scan(const Batch& batch) {
  std::vector<scan::Match> matches =
      batch.kind == Batch::Kind::kWholeTexts ? ScanWholeTexts(batch) : ScanPiece(batch);
  std::ranges::sort(matches, {}, [](scan::Match m) { return std::pair(m.region, m.pattern); });
  return matches;
}

std::vector<scan::Match> Scanner::ScanWholeTexts(const Batch& batch) {
  std::vector<scan::Match> matches;
  OnWorkingProvider([&] { matches = session_.value().Scan(batch.text(), batch.starts); });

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
  OnWorkingProvider([&] {
    for (const auto& [index, pattern] : session_.value().Scan(decoded)) {
      matches.push_back({.region = regions[index], .pattern = pattern});
    }
  });
  return matches;
}

std::vector<scan::Match> Scanner::ScanPiece(const Batch& batch) {
  const std::string_view piece = batch.text();
  if (streams_.empty()) {
    decoder_ = Utf16Decoder::For(piece);
    OnWorkingProvider([&] {
      while (streams_.size() < (decoder_ ? 2U : 1U)) streams_.emplace_back(session_.value());
    });
  }
  OnWorkingProvider([&] { streams_.front().Write(piece); });
  if (decoder_) {
    const std::string decoded = decoder_->Decode(piece);
    OnWorkingProvider([&] { streams_.back().Write(decoded); });
  }
  if (batch.kind == Batch::Kind::kPiece) return {};

  std::vector<scan::Match> matches;
  if (batch.kind == Batch::Kind::kLastPiece) {
    for (scan::Stream& stream : streams_) {
      OnWorkingProvider([&] { std::ranges::copy(stream.Finish(), std::back_inserter(matches)); });
    }
  }
  streams_.clear();
  return matches;
}

void Scanner::Open() {
  if (!rules_) Fail(KILN_ERROR_INTERNAL, "the scanner has no rules");
  context_ = first_context_.valid() ? first_context_.get() : OpenContext(tried_.back());
  const scan::Session session(*context_, *rules_);
  for (scan::Stream& stream : streams_) stream.MoveTo(session);
  session_ = session;
}

void Scanner::OnWorkingProvider(const std::function<void()>& work) {
  while (true) {
    try {
      if (!session_) Open();
      work();
      return;
    } catch (const Failure& failure) {
      if (tried_.empty()) throw;
      const kiln_status status = failure.status();
      // NVIDIA's driver reports a lost device as a shortage too. A card that only CUDA reaches is
      // unknown to the scanner.
      const bool is_the_device = status == KILN_ERROR_DEVICE || status == KILN_ERROR_DRIVER_CRASH ||
                                 status == KILN_ERROR_OUT_OF_MEMORY ||
                                 status == KILN_ERROR_UNKNOWN_PROVIDER;
      if (!is_the_device || is_on_host() || !LeavesTheChoice(provider_)) throw;
      tried_.push_back(NextProvider(provider_, tried_, failure));
      session_.reset();
    }
  }
}

}  // namespace kiln::tools
