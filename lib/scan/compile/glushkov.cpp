#include "scan/compile/glushkov.hpp"

#include <fmt/core.h>

#include "scan/limits.hpp"
#include "scan/syntax/pattern_error.hpp"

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

}  // namespace

GlushkovGraph DraftOf(const Node& pattern) { return Builder().Whole(pattern); }

void RefuseTransitions() {
  throw PatternError(
      0, fmt::format("the pattern's automaton exceeds the limit of {} transitions; split "
                     "it, or use fewer optional parts in a row",
                     kMaxTransitions));
}

}  // namespace kiln::impl::scan
