#include "kiln_scan/scanner.hpp"

namespace kiln::tools {

Scanner::Scanner(std::string provider, scan::Rules rules)
    : provider_(std::move(provider)), rules_(std::move(rules)), tried_(ParseProviders(provider_)) {
  OnWorkingProvider([] {});
}

std::vector<scan::Match> Scanner::Scan(const Batch& batch) {
  const std::string_view text(batch.bytes.get(), batch.size);
  std::vector<scan::Match> matches;
  if (batch.kind == Batch::Kind::kFiles) {
    OnWorkingProvider([&] { matches = session_.value().Scan(text, batch.starts); });
    return matches;
  }
  OnWorkingProvider([&] { stream_.value().Write(text); });
  if (batch.kind != Batch::Kind::kPiece)
    OnWorkingProvider([&] { matches = stream_.value().Finish(); });
  if (batch.kind == Batch::Kind::kBrokenOff) matches.clear();
  return matches;
}

void Scanner::Open() {
  const scan::Session session(OpenContext(tried_.back()), rules_);
  if (stream_) {
    stream_->MoveTo(session);
  } else {
    stream_.emplace(session);
  }
  session_ = session;
}

void Scanner::OnWorkingProvider(const std::function<void()>& work) {
  while (true) {
    try {
      if (!session_) Open();
      work();
      return;
    } catch (const Failure& failure) {
      const kiln_status status = failure.status();
      // NVIDIA's driver reports a lost device as a shortage too. A card that only CUDA reaches is
      // unknown to the scanner.
      const bool is_the_device = status == KILN_ERROR_DEVICE || status == KILN_ERROR_DRIVER_CRASH ||
                                 status == KILN_ERROR_OUT_OF_MEMORY ||
                                 status == KILN_ERROR_UNKNOWN_PROVIDER;
      const bool is_on_host = tried_.back() == Providers().back().id;
      if (!is_the_device || is_on_host || !LeavesTheChoice(provider_)) throw;
      tried_.push_back(NextProvider(provider_, tried_, failure));
      session_.reset();
    }
  }
}

}  // namespace kiln::tools
