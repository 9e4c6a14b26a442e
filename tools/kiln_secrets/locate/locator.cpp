#include "kiln_secrets/locate/locator.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace kiln::impl::tools::secrets {
namespace {

// Drops the last character, which may be incomplete.
std::string_view WholeCharacters(std::string_view bytes) {
  for (size_t back = 1; back <= 3 && back <= bytes.size(); ++back) {
    const std::string_view last = bytes.substr(bytes.size() - back);
    if (IsContinuationByte(last.front())) continue;
    if (Utf8Length(last) == 0) bytes.remove_suffix(back);
    break;
  }
  return bytes;
}

}  // namespace

Locator::Locator(Regex regex, Text text, Occurs occurs, size_t window_bytes)
    : regex_(std::move(regex)),
      text_(std::move(text)),
      occurs_(std::move(occurs)),
      window_bytes_(window_bytes) {
  MoveWindow(0);
}

void Locator::MoveWindow(uint64_t start) {
  // The byte before tells ^ and \b what they need to know.
  const uint64_t first = start == 0 ? 0 : start - 1;
  const uint64_t size = std::max<uint64_t>(window_bytes_, 2 * (window_span_.end - first));
  if (size > kMostBlindGrowth * window_bytes_ && occurs_ &&
      !occurs_(regex_, text_.Slice({.start = first, .end = text_.size()}))) {
    is_done_ = true;
    return;
  }
  std::string_view bytes = text_.Read({.start = first, .end = first + size}, buffer_);
  if (first + size < text_.size()) bytes = WholeCharacters(bytes);
  window_ = Repaired(bytes);
  window_span_ = {.start = first, .end = first + bytes.size()};
  next_ = start == 0 ? 0 : Utf8Length(window_.text());
}

Span Locator::InText(Span in_window) {
  return {.start = window_span_.start + window_.ToOriginal(in_window.start),
          .end = window_span_.start + window_.ToOriginal(in_window.end)};
}

std::optional<Locator::Match> Locator::Next() {
  while (!is_done_ && next_ <= window_.text().size()) {
    const bool is_last = window_span_.end == text_.size();
    const std::optional<Span> found = regex_.Find(
        window_.text(), next_, is_last ? Regex::Ending::kWhole : Regex::Ending::kCutShort);
    if (!found) break;
    const std::string_view after = window_.text().substr(found->end);
    // To RE2, \B also holds between the bytes of a character.
    if (!after.empty() && IsContinuationByte(after.front())) {
      next_ = found->end + 1;
      continue;
    }
    const Span match = InText(*found);
    if (!is_last && after.empty()) {
      MoveWindow(match.start);
      continue;
    }
    const bool is_empty = match.size() == 0;
    next_ = found->end + (is_empty ? Utf8Length(after) : 0);
    if (is_empty && last_end_ == match.start) continue;
    last_end_ = match.end;
    return Match{
        .start = match.start,
        .bytes = window_.original().substr(match.start - window_span_.start, match.size())};
  }
  is_done_ = true;
  return std::nullopt;
}

}  // namespace kiln::impl::tools::secrets
