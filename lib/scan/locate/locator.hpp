// Turns marks into spans, by reading only the text around them.
#pragma once

#include "kiln/scan.h"
#include "scan/locate/searcher.hpp"

namespace kiln::impl::scan {

using Span = kiln_scan_span;

// The order in which spans are reported.
inline bool ComesBefore(const Span& a, const Span& b) {
  if (a.region != b.region) return a.region < b.region;
  if (a.start != b.start) return a.start < b.start;
  return std::pair(a.end != a.start, a.pattern) < std::pair(b.end != b.start, b.pattern);
}

// How far the search for one rule has got in a region.
struct Cursor {
  // Moves behind a match. Returns false for an empty one that touches the last, which RE2 leaves
  // out.
  bool Pass(uint64_t start, uint64_t end) {
    at = start == end ? end + 1 : end;
    return std::exchange(last_end, end) != end;
  }

  uint64_t at = 0;  // All matches that start before this have been found.
  uint64_t last_end = kNowhere;
};

// Regions in host memory, and their marks.
struct MarkedText {
  std::string_view haystack;
  std::span<const uint32_t> bounds;
  std::span<const Mark> marks;
  // These are for a stream's one region. If more of it follows, `open` has for each rule the first
  // place where a match may have begun that the text cuts short. Such a match has no mark yet.
  bool has_end = true;
  std::span<const uint64_t> open{};
};

class Locator {
 public:
  explicit Locator(const Rules& rules) : rules_(rules), searchers_(rules.source) {}

  // Any thread may call it, and it uses all cores. A stream gives a cursor for each rule, where the
  // search begins. They are moved to the first match that more text could change.
  std::vector<Span> Locate(const MarkedText& text, const Control& control,
                           std::span<Cursor> cursors = {});

  // Returns the first match from `from` on, and its groups, as kiln_scan_groups reports them.
  std::vector<Span> Groups(uint32_t rule, std::string_view bytes, size_t from,
                           const Control& control);

  Searchers& searchers() { return searchers_; }

 private:
  const Rules& rules_;
  Searchers searchers_;
};

}  // namespace kiln::impl::scan
