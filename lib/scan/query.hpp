// What a scan is asked, and how far a stream has got.
#pragma once

#include "scan/compile/rules.hpp"

namespace kiln::impl::scan {

// How far a stream has got.
struct StreamState {
  explicit StreamState(const Rules& rules) : row(rules.row_words()) {
    for (const RuleHeader& header : rules.tables.headers) live.emplace_back(header.words);
  }

  bool begun = false;
  // In UTF-8 mode, the start of a character that the next piece may complete.
  std::string held;
  std::vector<uint32_t> row;
  // For each rule not yet in the row, a bit for each position that took the latest symbol.
  std::vector<std::vector<uint64_t>> live;
};

// Which of the first region's start and the last one's end are real, in a piece of a stream.
struct Edges {
  bool start = true;
  bool end = true;
};

// What to look for in a haystack.
struct Query {
  std::span<const uint32_t> bounds;  // Region r is from bounds[r] to bounds[r + 1].
  Edges edges{};
  bool locates = false;  // Whether every match needs a mark: see cl/scan/shared.h.
};

inline bool IsUnsure(const Mark& mark) { return mark.at >= UNSURE_MARK; }
inline uint32_t PlaceOf(const Mark& mark) { return mark.at % UNSURE_MARK; }

// A rule and a region, ordered by the region first.
struct Pair {
  static Pair Of(const Mark& mark) { return {.region = mark.region, .rule = mark.rule}; }
  auto operator<=>(const Pair&) const = default;

  uint32_t region, rule;
};

}  // namespace kiln::impl::scan
