// A pattern as Thompson's NFA. Unlike the kernels' automata, it keeps the order of preference among
// matches, which is RE2's.
#pragma once

#include <utility>

#include "scan/syntax/pattern.hpp"

namespace kiln::impl::scan {

enum class Direction : uint8_t { kForward, kBackward };

struct Instruction {
  enum class Op : uint8_t { kMatch, kTake, kFork, kAssert, kSave };

  Op op;
  uint32_t next;
  // The index of a set to take, a fork's second choice, an AssertionMask, or a slot. Group g has
  // the slots 2g and 2g + 1.
  uint32_t argument;
};

struct Regex {
  Regex(Node pattern, Direction direction);

  std::vector<Instruction> code;
  uint32_t start;
  std::vector<Symbols> sets;
  uint32_t groups = 0;
};

void OrderEmptyLoopsAsRe2(Regex& regex);

// Follows threads through the instructions that take no symbol. A thread carries a `Load`.
template <typename Load>
class Closure {
 public:
  explicit Closure(const Regex& regex) : code_(regex.code), seen_(code_.size()) {}

  // Begins at another place of the text. Within one place, only the first thread to get to an
  // instruction goes on from there.
  void MoveBetween(Kind before, Kind after) {
    before_ = before;
    after_ = after;
    ++place_;
  }

  // Calls `reach` for each kTake and kMatch in order of preference, until it returns false. `save`
  // returns the load that a thread has after a kSave.
  bool Follow(uint32_t from, Load load, const auto& save, const auto& reach) {
    using enum Instruction::Op;
    stack_.clear();
    stack_.emplace_back(from, std::move(load));
    while (!stack_.empty()) {
      auto [index, carried] = std::move(stack_.back());
      stack_.pop_back();
      while (std::exchange(seen_[index], place_) != place_) {
        const Instruction& at = code_[index];
        if (at.op == kTake || at.op == kMatch) {
          if (!reach(at, carried)) return false;
          break;
        }
        if (at.op == kAssert && !Allows(static_cast<AssertionMask>(at.argument), before_, after_))
          break;
        if (at.op == kFork) stack_.emplace_back(at.argument, carried);
        if (at.op == kSave) carried = save(at.argument, carried);
        index = at.next;
      }
    }
    return true;
  }

 private:
  const std::vector<Instruction>& code_;
  std::vector<uint64_t> seen_;  // For each instruction, the latest place where it was reached.
  std::vector<std::pair<uint32_t, Load>> stack_;
  uint64_t place_ = 0;
  Kind before_ = kEdgeKind, after_ = kEdgeKind;
};

}  // namespace kiln::impl::scan
