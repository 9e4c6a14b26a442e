#include "scan/syntax/node.hpp"

#include <algorithm>
#include <optional>
#include <span>

namespace kiln::impl::scan {
namespace {

Node Joined(Node::Type type, std::vector<Node> children) {
  if (children.size() == 1) return std::move(children.front());
  uint64_t expanded = 0;
  for (const Node& child : children) expanded += child.expanded;
  return {
      .type = type, .children = std::move(children), .expanded = std::max(expanded, uint64_t{1})};
}

}  // namespace

Node Node::Sequence(std::vector<Node> items) { return Joined(Type::kSequence, std::move(items)); }

Node Node::Choice(std::vector<Node> choices) {
  // Spellings of one word stand close together, and a list of words must not take quadratic time.
  constexpr size_t kLookBack = 16;
  std::vector<Node> kept;
  std::optional<size_t> leaf;
  for (Node& choice : choices) {
    if (choice.type == Type::kSymbols && leaf) {
      kept[*leaf].symbols |= choice.symbols;
      continue;
    }
    if (choice.type == Type::kSymbols) leaf = kept.size();
    const std::span recent = std::span(kept).last(std::min(kept.size(), kLookBack));
    if (std::ranges::find(recent, choice) == recent.end()) kept.push_back(std::move(choice));
  }
  return Joined(Type::kChoice, std::move(kept));
}

Node Node::Repeat(Node body, uint32_t min, uint32_t max) {
  Node repeat{.type = Type::kRepeat, .min = min, .max = max};
  repeat.expanded = body.expanded * std::max(1U, max == kUnbounded ? min : max);
  repeat.children.push_back(std::move(body));
  return repeat;
}

bool Node::operator==(const Node&) const = default;

}  // namespace kiln::impl::scan
