// Sets of characters, and what patterns can ask of Unicode's tables.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace kiln::impl::scan {

inline constexpr uint32_t kLastCodePoint = 0x10ffff;

// A set of Unicode characters.
class CodePoints {
 public:
  struct Range {
    uint32_t first, last;
    auto operator<=>(const Range&) const = default;
  };

  void Add(uint32_t first, uint32_t last) {
    const auto begin = std::ranges::partition_point(
        ranges_, [&](const Range& range) { return range.last + 1 < first; });
    auto end = begin;
    for (; end != ranges_.end() && end->first <= last + 1; ++end) {
      first = std::min(first, end->first);
      last = std::max(last, end->last);
    }
    ranges_.insert(ranges_.erase(begin, end), {first, last});
  }

  void Add(const CodePoints& more) {
    for (const auto& [first, last] : more.ranges_) Add(first, last);
  }

  [[nodiscard]] CodePoints Within(uint32_t first, uint32_t last) const {
    CodePoints part;
    auto range = std::ranges::lower_bound(ranges_, first, {}, &Range::last);
    for (; range != ranges_.end() && range->first <= last; ++range) {
      part.ranges_.push_back({std::max(first, range->first), std::min(last, range->last)});
    }
    return part;
  }

  [[nodiscard]] CodePoints Negated() const {
    CodePoints others;
    uint32_t next = 0;
    for (const auto& [first, last] : ranges_) {
      if (next < first) others.ranges_.push_back({next, first - 1});
      next = last + 1;
    }
    if (next <= kLastCodePoint) others.ranges_.push_back({next, kLastCodePoint});
    return others;
  }

  [[nodiscard]] bool Covers(uint32_t first, uint32_t last) const {
    const auto range = std::ranges::lower_bound(ranges_, first, {}, &Range::last);
    return range != ranges_.end() && range->first <= first && range->last >= last;
  }

  [[nodiscard]] bool empty() const { return ranges_.empty(); }
  // The ranges ascend, and never touch each other.
  [[nodiscard]] const std::vector<Range>& ranges() const { return ranges_; }

 private:
  std::vector<Range> ranges_;
};

std::string_view UnicodeVersion();

// `name` is a general category such as L or Lu, a script such as Greek, or Any.
std::optional<CodePoints> UnicodeClass(std::string_view name);

CodePoints WithOtherCases(const CodePoints& characters);

}  // namespace kiln::impl::scan
