#include "scan/locate/regex.hpp"

#include <algorithm>
#include <map>
#include <span>

namespace kiln::impl::scan {
namespace {

// Each function adds a part that goes on to the instruction `next`, and returns the part's entry.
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
    const uint32_t body = AddSequence(node.children, Emit({Op::kSave, next, (2 * node.group) + 1}));
    return Emit({Op::kSave, body, 2 * node.group});
  }

 private:
  using Op = Instruction::Op;

  uint32_t AddSequence(std::span<const Node> items, uint32_t next) {
    for (size_t i = 0; i < items.size(); ++i) {
      next = Add(items[direction_ == Direction::kForward ? items.size() - 1 - i : i], next);
    }
    return next;
  }

  uint32_t AddChoice(std::span<const Node> choices, uint32_t next) {
    uint32_t entry = Add(choices.back(), next);
    for (size_t i = choices.size() - 1; i > 0; --i)
      entry = Emit({Op::kFork, Add(choices[i - 1], next), entry});
    return entry;
  }

  // The shapes are RE2's, since they decide what a loop prefers whose body may be empty.
  uint32_t AddRepeat(const Node& repeat, uint32_t next) {
    const Node& body = repeat.children.front();
    const auto fork = [&](uint32_t more) {
      return repeat.is_lazy ? Instruction{Op::kFork, next, more}
                            : Instruction{Op::kFork, more, next};
    };
    uint32_t entry = next;
    uint32_t required = repeat.min;
    if (repeat.max == kUnbounded) {
      const uint32_t loop = Emit({});
      entry = Add(body, loop);
      regex_.code[loop] = fork(entry);
      if (required == 0) return body.MayBeEmpty() ? Emit(fork(entry)) : loop;
      --required;
    } else {
      for (uint32_t copy = repeat.min; copy < repeat.max; ++copy)
        entry = Emit(fork(Add(body, entry)));
    }
    for (; required > 0; --required) entry = Add(body, entry);
    return entry;
  }

  uint32_t Emit(Instruction instruction) {
    regex_.code.push_back(instruction);
    return static_cast<uint32_t>(regex_.code.size() - 1);
  }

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

Regex::Regex(const Node& pattern, Direction direction)
    : code{{Instruction::Op::kMatch, 0, 0}}, groups(GroupsIn(pattern)) {
  start = Assembler(*this, direction).Add(pattern, 0);
}

}  // namespace kiln::impl::scan
