#include "scan/compile/size.hpp"

#include <algorithm>
#include <span>

namespace kiln::impl::scan {
namespace {

// Glushkov's construction in counts. It leaves out the links that an assertion may forbid.
struct Counts {
  uint64_t first = 0, last = 0, links = 0;
  uint64_t width = 0;  // 0 if it may match with no symbol.
  bool is_optional = true;
};

// Shortest matches skip what is optional at either end of a pattern.
struct Placing {
  bool leads = false, trails = false;
};

void Append(Counts& to, const Counts& next) {
  to.links += next.links + (to.last * next.first);
  if (to.is_optional) to.first += next.first;
  to.last = next.last + (next.is_optional ? to.last : 0);
  to.is_optional = to.is_optional && next.is_optional;
  if (next.width != 0 && (to.width == 0 || next.width < to.width)) to.width = next.width;
}

Counts Count(const Node& node, Placing placing);

bool MayBeEmpty(const Node& node) {
  if (node.type == Node::Type::kSymbols) return false;
  if (node.type == Node::Type::kChoice) return std::ranges::any_of(node.children, MayBeEmpty);
  if (node.type == Node::Type::kRepeat && node.min == 0) return true;
  return std::ranges::all_of(node.children, MayBeEmpty);
}

Counts CountSequence(std::span<const Node> items, Placing placing) {
  while (placing.leads && !items.empty() && MayBeEmpty(items.front())) items = items.subspan(1);
  while (placing.trails && !items.empty() && MayBeEmpty(items.back()))
    items = items.first(items.size() - 1);
  Counts all;
  for (const Node& item : items) {
    Append(all, Count(item, {.leads = placing.leads && &item == &items.front(),
                             .trails = placing.trails && &item == &items.back()}));
  }
  return all;
}

Counts CountRepeat(const Node& node, Placing placing) {
  Counts all = Count(node.children.front(), placing);
  const bool needs_only_min = placing.leads || placing.trails || node.max == kUnbounded;
  const uint64_t copies = needs_only_min ? std::max(node.min, 1U) : node.max;
  if (copies == 0) return {};
  all.links = (copies * all.links) + ((copies - 1) * all.last * all.first);
  if (node.min == 0) {
    all.is_optional = true;
    all.width = 0;
  }
  return all;
}

Counts Count(const Node& node, Placing placing) {
  if (node.type == Node::Type::kSequence) return CountSequence(node.children, placing);
  if (node.type == Node::Type::kRepeat) return CountRepeat(node, placing);
  Counts all{.is_optional = false};
  if (node.type == Node::Type::kSymbols) all.first = all.last = all.width = 1;
  bool may_be_empty = false;
  for (const Node& child : node.children) {
    const Counts choice = Count(child, placing);
    all.first += choice.first;
    all.last += choice.last;
    all.links += choice.links;
    all.width += choice.width;
    all.is_optional = all.is_optional || choice.is_optional;
    may_be_empty = may_be_empty || choice.width == 0;
  }
  if (may_be_empty) all.width = 0;
  return all;
}

}  // namespace

Size SizeOf(const Node& pattern) {
  if (MayBeEmpty(pattern)) return {};
  const Counts counts = Count(pattern, {.leads = true, .trails = true});
  return {.transitions = counts.links, .alternatives = counts.width};
}

}  // namespace kiln::impl::scan
