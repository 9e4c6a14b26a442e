#include "scan/locate/regex.hpp"

#include <algorithm>
#include <map>
#include <span>

namespace kiln::impl::scan {
namespace {

// A *, + or ?.
struct Operator {
  [[nodiscard]] Instruction Fork(uint32_t more, uint32_t next) const {
    return {Instruction::Op::kFork, is_lazy ? next : more, is_lazy ? more : next};
  }

  bool is_optional, is_endless, is_lazy, has_braces;
};

bool IsNothing(const Node& node) {
  if (node.type == Node::Type::kRepeat) return node.max == 0 || IsNothing(node.children.front());
  return node.type == Node::Type::kSequence && node.group == 0 && node.children.empty();
}

bool IsOperator(const Node& node) {
  return node.type == Node::Type::kRepeat &&
         (node.max == kUnbounded ? node.min <= 1 : node.min == 0 && node.max == 1);
}

// (?:a+)? becomes a*.
void MergeOperators(Node& outer) {
  if (!IsOperator(outer) || outer.has_braces) return;
  Node& inner = outer.children.front();
  if (!IsOperator(inner) || inner.has_braces || inner.is_lazy != outer.is_lazy) return;
  outer = Node::Repeat(std::move(inner.children.front()), std::min(outer.min, inner.min),
                       std::max(outer.max, inner.max), outer.is_lazy);
}

// a*?a becomes a{1,}?, and a?a{2,3} becomes a{2,4}.
void JoinRepeats(Node& first, Node& second) {
  if (first.type != Node::Type::kRepeat || !first.children.front().is_character) return;
  if (second == first.children.front()) second = Node::Repeat(second, 1, 1, first.is_lazy);
  if (second.type != first.type || second.is_lazy != first.is_lazy) return;
  if (second.children != first.children) return;
  second.min += first.min;
  second.max = std::max(first.max, second.max) == kUnbounded ? kUnbounded : first.max + second.max;
  second.has_braces = true;
  first = {};
}

// These rewrites change a match only where they change the forks near a loop that may be empty.
void RewriteAsRe2(Node& node) {
  for (Node& child : node.children) RewriteAsRe2(child);
  MergeOperators(node);
  if (node.type != Node::Type::kSequence) return;
  for (size_t i = 1; i < node.children.size(); ++i)
    JoinRepeats(node.children[i - 1], node.children[i]);
}

// Each function adds a part that goes on to the instruction `next`, and returns the part's entry.
// The shapes are RE2's, and the numbering is the reverse of RE2's: see empty_loops.cpp.
class Assembler {
 public:
  Assembler(Regex& regex, Direction direction) : regex_(regex), direction_(direction) {}

  uint32_t Add(const Node& node, uint32_t next) {
    switch (node.type) {
      case Node::Type::kSymbols:
        return Emit({Op::kTake, next, IndexOf(node.symbols)});
      case Node::Type::kAssertion:
        return Emit({Op::kAssert, next, node.mask});
      case Node::Type::kRepeat:
        return AddRepeat(node, next);
      case Node::Type::kChoice:
        return AddChoice(node.children, next);
      case Node::Type::kSequence:
        break;
    }
    if (node.group == 0) return AddSequence(node.children, next);
    const uint32_t close = Emit({Op::kSave, next, (2 * node.group) + 1});
    const uint32_t open = Reserve(1);
    return Set(open, {Op::kSave, AddSequence(node.children, close), 2 * node.group});
  }

  bool has_empty_loop = false;

 private:
  using Op = Instruction::Op;

  uint32_t AddSequence(std::span<const Node> items, uint32_t next) {
    for (size_t i = 0; i < items.size(); ++i) {
      next = Add(items[direction_ == Direction::kForward ? items.size() - 1 - i : i], next);
    }
    return next;
  }

  uint32_t AddChoice(std::span<const Node> choices, uint32_t next) {
    const uint32_t first = Reserve(choices.size() - 1);
    uint32_t fork = first;
    for (; choices.size() > 2; ++fork) {
      Set(fork, {Op::kFork, fork + 1, Add(choices.back(), next)});
      choices = choices.first(choices.size() - 1);
    }
    const uint32_t second = Add(choices[1], next);
    Set(fork, {Op::kFork, Add(choices[0], next), second});
    return first;
  }

  // x{2,} is xx+, and x{1,3} is x(?:xx?)?.
  uint32_t AddRepeat(const Node& repeat, uint32_t next) {
    if (IsNothing(repeat)) return next;
    const Node& body = repeat.children.front();
    const bool is_endless = repeat.max == kUnbounded;
    const Operator last{.is_optional = !is_endless || repeat.min == 0,
                        .is_endless = is_endless,
                        .is_lazy = repeat.is_lazy,
                        .has_braces = repeat.has_braces};
    uint32_t entry = next;
    if (repeat.max != repeat.min) {
      const uint32_t forks = is_endless ? 0 : repeat.max - repeat.min - 1;
      const uint32_t first = Reserve(forks);
      entry = AddOperator(last, body, next);
      for (uint32_t fork = first + forks; fork > first; --fork)
        entry = Set(fork - 1, last.Fork(Add(body, entry), next));
    }
    for (uint32_t copy = last.is_optional ? 0 : 1; copy < repeat.min; ++copy)
      entry = Add(body, entry);
    return entry;
  }

  uint32_t AddOperator(Operator op, const Node& body, uint32_t next) {
    // x{0,3} is (?:x{1,3})?, and so counts as an operator.
    if (body.type == Node::Type::kRepeat && body.min == 0 && body.max > 1 &&
        body.max != kUnbounded) {
      Node some = body;
      some.min = 1;
      Node optional = Node::Repeat(std::move(some), 0, 1, body.is_lazy);
      optional.has_braces = true;
      return AddOperator(op, optional, next);
    }
    // Two in a row become one, as (?:a+)? becomes a*, unless only the inner has braces and they
    // differ.
    const bool is_same =
        op.is_optional == (body.min == 0) && op.is_endless == (body.max == kUnbounded);
    if (IsOperator(body) && body.is_lazy == op.is_lazy &&
        (op.has_braces || !body.has_braces || is_same)) {
      op.is_optional = op.is_optional || body.min == 0;
      op.is_endless = op.is_endless || body.max == kUnbounded;
      return AddOperator(op, body.children.front(), next);
    }
    const bool is_empty_loop = op.is_endless && body.MayBeEmpty();
    has_empty_loop = has_empty_loop || is_empty_loop;
    // Such a star is an optional plus, with two forks. Any other operator has one.
    const uint32_t first = Reserve(is_empty_loop && op.is_optional ? 2 : 1);
    const auto last = static_cast<uint32_t>(regex_.code.size() - 1);
    const uint32_t entry = Add(body, op.is_endless ? last : next);
    Set(first, op.Fork(entry, next));
    Set(last, op.Fork(entry, next));
    return op.is_optional ? first : entry;
  }

  // Returns the first of so many new instructions, which are yet to be set.
  uint32_t Reserve(size_t count) {
    const auto first = static_cast<uint32_t>(regex_.code.size());
    regex_.code.resize(first + count);
    return first;
  }

  uint32_t Set(uint32_t index, Instruction instruction) {
    regex_.code[index] = instruction;
    return index;
  }

  uint32_t Emit(Instruction instruction) { return Set(Reserve(1), instruction); }

  uint32_t IndexOf(const Symbols& set) {
    const auto [entry, is_new] = indexes_.try_emplace(set, regex_.sets.size());
    if (is_new) regex_.sets.push_back(set);
    return entry->second;
  }

  Regex& regex_;
  Direction direction_;
  std::map<Symbols, uint32_t> indexes_;
};

uint32_t GroupsIn(const Node& node) {
  uint32_t last = node.group;
  for (const Node& child : node.children) last = std::max(last, GroupsIn(child));
  return last;
}

}  // namespace

Regex::Regex(Node pattern, Direction direction)
    : code{{Instruction::Op::kMatch, 0, 0}}, groups(GroupsIn(pattern)) {
  RewriteAsRe2(pattern);
  Assembler assembler(*this, direction);
  start = assembler.Add(pattern, 0);
  if (assembler.has_empty_loop && direction == Direction::kForward) OrderEmptyLoopsAsRe2(*this);
}

}  // namespace kiln::impl::scan
