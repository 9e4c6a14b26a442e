#include "secrets/locate/matches.hpp"

#include "core/sizes.hpp"

namespace kiln::impl::secrets {
namespace {

constexpr uint64_t kPieceBytes = 256 * kKiB;

}  // namespace

std::optional<Matches::Match> Matches::Next() {
  while (found_.empty() && !is_done_) ReadOn();
  if (found_.empty()) return std::nullopt;
  const Span span{.start = found_.front().start, .end = found_.front().end};
  found_.pop_front();
  return Match{.start = span.start, .bytes = text_.Read(span, buffer_)};
}

void Matches::ReadOn() {
  const auto keep = [this](std::span<const scan::Span> spans) {
    found_.insert(found_.end(), spans.begin(), spans.end());
  };
  const std::string_view piece = text_.Read({.start = read_, .end = read_ + kPieceBytes}, buffer_);
  read_ += piece.size();
  is_done_ = read_ == text_.size();
  if (!finder_ && is_done_) {
    keep(regex_.session().Find(piece, std::array<uint64_t, 1>{0}));
    return;
  }
  if (!finder_) finder_.emplace(regex_.session(), keep);
  const uint64_t decided = finder_->Write(piece);
  // The finder keeps all text behind an open attempt, such as a private key that is never closed.
  constexpr uint64_t kMostKeptBlindly = 4 * kMiB;
  if (is_done_) {
    finder_->Finish();
  } else if (read_ - decided > kMostKeptBlindly && std::exchange(checked_, decided) != decided) {
    is_done_ = !MayOccurFrom(decided);
  }
}

bool Matches::MayOccurFrom(uint64_t start) {
  if (!regex_.is_filtered()) return true;
  // The byte before tells ^ and \b what they need to know.
  const Text rest =
      text_.Slice({.start = start - std::min<uint64_t>(start, 1), .end = text_.size()});
  scan::Stream stream(regex_.session());
  // A stream answers only at its end, so it is given ever longer starts of the text.
  for (uint64_t length = 8 * kMiB;; length *= 2) {
    for (uint64_t at = 0; at < std::min(length, rest.size()); at += kMiB) {
      stream.Write(rest.Read({.start = at, .end = at + kMiB}, buffer_));
    }
    if (!stream.Finish().empty()) return true;
    if (length >= rest.size()) return false;
  }
}

}  // namespace kiln::impl::secrets
