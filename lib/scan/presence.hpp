// Turns a batch's marks into the answer to which rules occur in which regions.
#pragma once

#include "scan/query.hpp"

namespace kiln::impl::scan {

// Visits the pairs that occur without a mark, since they have a match with no byte to trigger on.
void ForEachBytelessPair(const Tables& tables, std::span<const uint32_t> bounds,
                         const auto& visit) {
  const std::vector<uint32_t> in_every = RulesIn(tables.in_every_region);
  const std::vector<uint32_t> in_empty = RulesIn(tables.in_empty_region);
  for (uint32_t region = 0; region + 1 < bounds.size() && !in_empty.empty(); ++region) {
    for (const uint32_t rule : bounds[region] == bounds[region + 1] ? in_empty : in_every) {
      visit(Pair{.region = region, .rule = rule});
    }
  }
}

inline void WriteBitmap(const Rules& rules, std::span<const uint32_t> bounds,
                        std::span<const Mark> marks, std::span<uint32_t> bitmap) {
  std::ranges::fill(bitmap, 0);
  const auto set = [&](Pair pair) {
    SetBit(bitmap.subspan(pair.region * rules.row_words()), pair.rule);
  };
  for (const Mark& mark : marks) set(Pair::Of(mark));
  ForEachBytelessPair(rules.tables, bounds, set);
}

// Lists each pair once, in order.
inline std::vector<Pair> ListPairs(const Rules& rules, std::span<const uint32_t> bounds,
                                   std::span<const Mark> marks) {
  std::vector<Pair> pairs(marks.size());
  std::ranges::transform(marks, pairs.begin(), Pair::Of);
  ForEachBytelessPair(rules.tables, bounds, [&](Pair pair) { pairs.push_back(pair); });
  std::ranges::sort(pairs);
  pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());
  return pairs;
}

}  // namespace kiln::impl::scan
