#include "scan/compile/glushkov.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "scan/limits.hpp"

namespace kiln::impl::scan {
namespace {

// A position where a fragment starts or ends, and where its assertions allow that.
struct End {
  uint32_t position;
  AssertionMask mask;
};
using Ends = std::vector<End>;

struct Fragment {
  Ends first{};
  Ends last{};
  AssertionMask empty = 0;  // Where it matches the empty string.
};

class Builder {
 public:
  GlushkovGraph Whole(const Node& pattern) {
    const Symbols anything = kAnyByte | Symbols::Of(kEdge);
    Fragment whole = Position(anything);
    Append(whole, Build(pattern));
    Append(whole, Position(anything));
    return std::move(draft_);
  }

 private:
  Fragment Build(const Node& node) {
    Fragment fragment;
    switch (node.type) {
      case Node::Type::kSymbols:
        return Position(node.symbols);
      case Node::Type::kAssertion:
        return {.empty = node.mask};
      case Node::Type::kRepeat:
        return Repeat(node.children.front(), node.min, node.max);
      case Node::Type::kSequence:
        fragment.empty = kAnywhere;
        for (const Node& child : node.children) Append(fragment, Build(child));
        break;
      case Node::Type::kChoice:
        for (const Node& child : node.children) {
          const Fragment choice = Build(child);
          Merge(fragment.first, choice.first, kAnywhere);
          Merge(fragment.last, choice.last, kAnywhere);
          fragment.empty |= choice.empty;
        }
        break;
    }
    return fragment;
  }

  Fragment Position(const Symbols& symbols) {
    const End end{static_cast<uint32_t>(draft_.positions.size()), kAnywhere};
    draft_.positions.push_back(symbols);
    return {{end}, {end}};
  }

  Fragment Repeat(const Node& body, uint32_t min, uint32_t max) {
    Fragment required{.empty = kAnywhere};
    // Optional copies nest, as in (x(x(x)?)?)?, which keeps the links linear. None of them need
    // match the empty string, since it could as well be left out.
    Fragment optional{.empty = kAnywhere};
    Ends previous;
    const uint32_t copies = max == kUnbounded ? std::max(min, 1U) : max;
    for (uint32_t i = 0; i < copies; ++i) {
      Fragment copy = Build(body);
      if (copy.empty == kAnywhere) min = 0;
      if (max == kUnbounded && i + 1 == copies) Connect(copy.last, copy.first);
      if (i < min) {
        Append(required, std::move(copy));
        continue;
      }
      if (i == min) optional.first = copy.first;
      Connect(previous, copy.first);
      Merge(optional.last, copy.last, kAnywhere);
      previous = std::move(copy.last);
    }
    Append(required, std::move(optional));
    return required;
  }

  void Append(Fragment& to, Fragment next) {
    Connect(to.last, next.first);
    Merge(to.first, next.first, to.empty);
    Merge(next.last, to.last, next.empty);
    to.last = std::move(next.last);
    to.empty &= next.empty;
  }

  void Merge(Ends& to, const Ends& more, AssertionMask mask) {
    if (mask == 0) return;
    Spend(more.size());
    for (const End& end : more) {
      if ((end.mask & mask) != 0)
        to.push_back({end.position, static_cast<AssertionMask>(end.mask & mask)});
    }
  }

  void Connect(const Ends& from, const Ends& to) {
    if (draft_.links.size() + (from.size() * to.size()) > kMaxTransitions) RefuseTransitions();
    Spend(from.size() * to.size());
    for (const End& a : from) {
      for (const End& b : to) {
        const AssertionMask mask = a.mask & b.mask;
        if (mask != 0) draft_.links.push_back({a.position, b.position, mask});
      }
    }
  }

  // Assertions and nesting can take time without adding links.
  void Spend(uint64_t work) {
    work_ += work;
    if (work_ > 8 * kMaxTransitions) RefuseTransitions();
  }

  GlushkovGraph draft_;
  uint64_t work_ = 0;
};

// What follows is the same construction, which only counts. It leaves out the links that an
// assertion may forbid.
struct Counts {
  uint64_t first = 0, last = 0, links = 0;
  uint64_t width = 0;  // As Size::alternatives, and 0 if a match may be empty.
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

Counts CountSequence(std::span<const Node> items, Placing placing) {
  while (placing.leads && !items.empty() && items.front().MayBeEmpty()) items = items.subspan(1);
  while (placing.trails && !items.empty() && items.back().MayBeEmpty())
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
  if (pattern.MayBeEmpty()) return {};
  const Counts counts = Count(pattern, {.leads = true, .trails = true});
  return {.transitions = counts.links, .alternatives = counts.width};
}

GlushkovGraph BuildGlushkovGraph(const Node& pattern) { return Builder().Whole(pattern); }

void RefuseTransitions() {
  throw PatternError(
      0, fmt::format("the pattern's automaton exceeds the limit of {} transitions; split "
                     "it, or use fewer optional parts in a row",
                     kMaxTransitions));
}

}  // namespace kiln::impl::scan
