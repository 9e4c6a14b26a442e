#include "kiln_secrets/locate/lines.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace kiln::impl::tools::secrets {

std::string_view Lines::BytesFrom(uint64_t offset) {
  constexpr uint64_t kPieceBytes = 64 << 10;
  if (offset < piece_start_ || offset >= piece_start_ + piece_.size()) {
    piece_ = text_.Read({.start = offset, .end = offset + kPieceBytes}, buffer_);
    piece_start_ = offset;
  }
  return piece_.substr(offset - piece_start_);
}

Position Lines::MoveTo(uint64_t offset) {
  while (offset_ < offset) {
    std::string_view passed = BytesFrom(offset_).substr(0, offset - offset_);
    offset_ += passed.size();
    if (const auto newlines = static_cast<uint64_t>(std::ranges::count(passed, '\n'))) {
      position_ = {.line = position_.line + newlines};
      passed.remove_prefix(passed.rfind('\n') + 1);
    }
    position_.column += passed.size();
    position_.character += passed.size() - std::ranges::count_if(passed, IsContinuationByte);
  }
  return position_;
}

uint64_t Lines::LineEnd() {
  if (line_end_ > offset_) return line_end_;
  for (line_end_ = offset_; line_end_ < text_.size();) {
    const std::string_view bytes = BytesFrom(line_end_);
    const size_t newline = bytes.find('\n');
    line_end_ += std::min(newline, bytes.size());
    if (newline != std::string_view::npos) break;
  }
  return line_end_;
}

}  // namespace kiln::impl::tools::secrets
