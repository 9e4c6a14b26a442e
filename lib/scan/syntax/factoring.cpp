// RE2 takes a common start out of neighbouring choices, so that ab|ac|d becomes a(?:b|c)|d. That
// changes a match only where it changes the forks near a loop that may be empty.
#include <algorithm>
#include <span>

#include "scan/syntax/pattern.hpp"

namespace kiln::impl::scan {
namespace {

using Items = std::vector<Node>;

// Opens the nodes of this type that only group others.
void AppendFlat(Items& items, Node node, Node::Type type) {
  if (node.type != type || node.is_character || node.group != 0 || node.children.empty()) {
    items.push_back(std::move(node));
    return;
  }
  for (Node& child : node.children) AppendFlat(items, std::move(child), type);
}

// Anything else could match in several ways, whose order would change.
bool MayBeShared(const Node& item) {
  if (item.type == Node::Type::kRepeat)
    return item.min == item.max && item.children.front().is_character;
  return item.is_character || item.type == Node::Type::kAssertion;
}

ptrdiff_t SharedItems(const Items& a, const Items& b) {
  const auto is_shared = [](const Node& x, const Node& y) { return MayBeShared(x) && x == y; };
  return std::ranges::mismatch(a, b, is_shared).in1 - a.begin();
}

Node Factored(std::span<Items> rows) {
  Items choices;
  while (!rows.empty()) {
    Items& first = rows.front();
    ptrdiff_t shared = std::ssize(first);
    size_t count = 1;
    for (; count < rows.size() && SharedItems(first, rows[count]) != 0; ++count) {
      shared = std::min(shared, SharedItems(first, rows[count]));
    }
    Items choice(std::move_iterator(first.begin()), std::move_iterator(first.begin() + shared));
    if (count > 1) {
      for (Items& row : rows.first(count)) row.erase(row.begin(), row.begin() + shared);
      choice.push_back(Factored(rows.first(count)));
    }
    choices.push_back(Node::Sequence(std::move(choice)));
    rows = rows.subspan(count);
  }
  return Node::Choice(std::move(choices));
}

}  // namespace

Node FactoredChoice(std::vector<Node> choices) {
  Items flat;
  for (Node& choice : choices) AppendFlat(flat, std::move(choice), Node::Type::kChoice);
  std::vector<Items> rows;
  for (Node& choice : flat)
    AppendFlat(rows.emplace_back(), std::move(choice), Node::Type::kSequence);
  return Factored(rows);
}

}  // namespace kiln::impl::scan
