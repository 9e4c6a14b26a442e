// In a loop whose body may be empty, as in (?:|a+)*, a thread can come back to a fork without
// taking a symbol. Whether it goes on from there decides which match is preferred.
//
// RE2 groups its forks into lists, each with a head. It passes a head once at each place of the
// text, but another fork once for each list that has it. This gives each list its own forks, to do
// the same.
#include <algorithm>

#include "scan/compile/graph.hpp"
#include "scan/locate/regex.hpp"

namespace kiln::impl::scan {
namespace {

class Lists {
 public:
  explicit Lists(const Regex& regex)
      : code_(regex.code), is_head_(code_.size()), seen_(code_.size()) {
    std::vector<Graph::Edge> edges;
    is_head_[regex.start] = true;
    for (uint32_t index = 0; index < code_.size(); ++index) {
      const auto [op, next, argument] = code_[index];
      if (op == Instruction::Op::kFork)
        edges.insert(edges.end(), {{next, index}, {argument, index}});
      if (op == Instruction::Op::kFork || op == Instruction::Op::kMatch) continue;
      is_head_[next] = true;
      // To RE2, a character's continuation bytes are no loop.
      const bool ends_character = op == Instruction::Op::kTake &&
                                  regex.sets[argument] == kContinuationBytes && IsFork(next) &&
                                  code_[next].next == index;
      if (ends_character) is_head_[code_[next].argument] = true;
    }
    // An instruction that a fork outside its list leads to becomes a head too.
    const Graph forks_before(code_.size(), edges);
    const std::vector<bool> first_heads = is_head_;
    for (uint32_t head = 0; head < code_.size(); ++head) {
      if (!first_heads[head] || head == regex.start) continue;
      for (const uint32_t member : Of(head)) {
        const auto is_outside = [&](uint32_t fork) { return seen_[fork] != turn_; };
        if (std::ranges::any_of(forks_before[member], is_outside)) is_head_[member] = true;
      }
    }
  }

  [[nodiscard]] bool IsHead(uint32_t index) const { return is_head_[index]; }
  [[nodiscard]] bool IsFork(uint32_t index) const {
    return code_[index].op == Instruction::Op::kFork;
  }

  // Returns the head and all that its forks lead to, up to other heads, in order of preference.
  std::vector<uint32_t> Of(uint32_t head) {
    ++turn_;
    std::vector<uint32_t> members;
    for (std::vector stack{head}; !stack.empty();) {
      const uint32_t index = stack.back();
      stack.pop_back();
      if (std::exchange(seen_[index], turn_) == turn_) continue;
      members.push_back(index);
      if (IsFork(index) && (index == head || !is_head_[index])) {
        stack.insert(stack.end(), {code_[index].argument, code_[index].next});
      }
    }
    return members;
  }

 private:
  const std::vector<Instruction>& code_;
  std::vector<bool> is_head_;
  std::vector<uint32_t> seen_;  // For each instruction, the latest turn whose list has it.
  uint32_t turn_ = 0;
};

}  // namespace

void OrderEmptyLoopsAsRe2(Regex& regex) {
  Lists lists(regex);
  std::vector<Instruction> code = regex.code;
  for (uint32_t head = 0; head < regex.code.size(); ++head) {
    if (!lists.IsHead(head) || !lists.IsFork(head)) continue;
    std::vector<uint32_t> ends = lists.Of(head);
    std::erase_if(ends, [&](uint32_t index) {
      return index == head || (lists.IsFork(index) && !lists.IsHead(index));
    });
    uint32_t rest = ends.back();
    for (size_t i = ends.size() - 1; i > 1; --i) {
      code.push_back({Instruction::Op::kFork, ends[i - 1], rest});
      rest = static_cast<uint32_t>(code.size() - 1);
    }
    code[head] = {Instruction::Op::kFork, ends.front(), rest};
  }
  regex.code = std::move(code);
}

}  // namespace kiln::impl::scan
