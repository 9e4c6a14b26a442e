#include "secrets/locate/lines.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace kiln::impl::secrets {
namespace {

// Most lines are short, and a text may be a file.
constexpr uint64_t kLookBytes = 2 * kKiB;

bool EndsLine(std::string_view bytes, size_t at) {
  return bytes[at] == '\n' || (bytes[at] == '\r' && !bytes.substr(at + 1).starts_with('\n'));
}

uint64_t CountNewlines(std::string_view bytes) {
  // Counted in one byte at a time, this compiles to vectors.
  constexpr size_t kMostForAByte = 192;
  uint64_t count = 0;
  for (size_t at = 0; at < bytes.size(); at += kMostForAByte) {
    uint8_t some = 0;
    for (const char byte : bytes.substr(at, kMostForAByte))
      some = static_cast<uint8_t>(some + (byte == '\n' ? 1 : 0));
    count += some;
  }
  return count;
}

}  // namespace

Position LineCounter::MoveTo(uint64_t offset) {
  while (offset_ < offset) {
    const uint64_t end = std::min(offset, offset_ + (64 * kKiB));
    std::string_view passed = text_.Read({.start = offset_, .end = end}, buffer_);
    offset_ = end;
    if (const uint64_t newlines = CountNewlines(passed)) {
      position_ = {.line = position_.line + newlines};
      passed.remove_prefix(passed.rfind('\n') + 1);
    }
    position_.column += passed.size();
    position_.character += passed.size() - std::ranges::count_if(passed, IsContinuationByte);
  }
  return position_;
}

// Both of these read one byte more than they look at, to see what follows a CR.
uint64_t LineFinder::StartOfLine(uint64_t offset) {
  while (offset != 0) {
    const uint64_t first = offset - std::min(offset, kLookBytes);
    const std::string_view bytes = text_.Read({.start = first, .end = offset + 1}, buffer_);
    for (; offset != first; --offset) {
      if (EndsLine(bytes, offset - first - 1)) return offset;
    }
  }
  return 0;
}

uint64_t LineFinder::EndOfLine(uint64_t offset) {
  while (offset != text_.size()) {
    const uint64_t first = offset;
    const uint64_t end = std::min(text_.size(), first + kLookBytes);
    const std::string_view bytes = text_.Read({.start = first, .end = end + 1}, buffer_);
    for (; offset != end; ++offset) {
      if (EndsLine(bytes, offset - first)) return offset;
    }
  }
  return offset;
}

Span LineFinder::LineAt(uint64_t offset) {
  if (last_ && last_->start <= offset && offset <= last_->end) return *last_;
  return last_.emplace(Span{.start = StartOfLine(offset), .end = EndOfLine(offset)});
}

Span LineFinder::Around(Span span) {
  const uint64_t start = LineAt(span.start).start;
  return {.start = start, .end = LineAt(span.end).end};
}

}  // namespace kiln::impl::secrets
