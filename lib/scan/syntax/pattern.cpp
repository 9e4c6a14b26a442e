#include "scan/syntax/pattern.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "scan/syntax/lexer.hpp"

namespace kiln::impl::scan {
namespace {

using Type = Node::Type;

constexpr AssertionMask kTextStart =
    MaskWhere([](auto before, auto /*after*/) { return before == kEdgeKind; });
constexpr AssertionMask kTextEnd =
    MaskWhere([](auto /*before*/, auto after) { return after == kEdgeKind; });
constexpr AssertionMask kLineStart =
    MaskWhere([](auto before, auto /*after*/) { return before <= kNewlineKind; });
constexpr AssertionMask kLineEnd =
    MaskWhere([](auto /*before*/, auto after) { return after <= kNewlineKind; });
constexpr AssertionMask kWordBoundary = MaskWhere(
    [](auto before, auto after) { return (before == kWordKind) != (after == kWordKind); });

Node Joined(Node::Type type, std::vector<Node> children) {
  if (children.size() == 1) return std::move(children.front());
  uint64_t expanded = 0;
  for (const Node& child : children) expanded += child.expanded;
  return {
      .type = type, .children = std::move(children), .expanded = std::max(expanded, uint64_t{1})};
}

class Parser {
 public:
  Parser(std::string_view pattern, Encoding encoding, Purpose purpose)
      : in_(pattern, {.unicode = encoding == Encoding::kUtf8}),
        encoding_(encoding),
        purpose_(purpose),
        most_expanded_(purpose == Purpose::kKernels ? kMaxExpanded : kMaxExpandedForSpans),
        may_take_bytes_(purpose == Purpose::kKernels && encoding == Encoding::kUtf8 &&
                        pattern.find("\\B") == std::string_view::npos) {}

  Node Whole() {
    Node node = Choice(0);
    if (!in_.done()) throw PatternError(in_.offset(), "this ) has no (");
    return node;
  }

 private:
  [[noreturn]] void RefuseSize(uint64_t expanded, size_t offset) const {
    throw PatternError(
        offset, fmt::format("with its repeats written out, this has {} characters; the limit is {}",
                            expanded, most_expanded_));
  }

  [[nodiscard]] Node WithinLimit(Node node, size_t offset) const {
    if (node.expanded > most_expanded_) RefuseSize(node.expanded, offset);
    return node;
  }

  Node Choice(uint32_t depth) {
    // The kernels get no choice twice, so that (?i)(key|KEY) has one way to match. Spellings of one
    // word stand close together, and a list of words must not take quadratic time.
    const size_t look_back = purpose_ == Purpose::kKernels ? 16 : 0;
    const size_t start = in_.offset();
    std::vector<Node> choices;
    do {
      Node choice = Sequence(depth);
      const std::span recent = std::span(choices).last(std::min(choices.size(), look_back));
      if (std::ranges::find(recent, choice) == recent.end()) choices.push_back(std::move(choice));
    } while (in_.Takes("|"));
    const auto join = purpose_ == Purpose::kKernels ? Node::Choice : FactoredChoice;
    return WithinLimit(join(std::move(choices)), start);
  }

  Node Sequence(uint32_t depth) {
    std::vector<Node> items;
    items.reserve(8);
    // An operator applies to the latest item, even across (?i) or an empty \Q\E.
    size_t repeated = 0;
    for (SkipLayout(); !in_.done() && !in_.Sees("|") && !in_.Sees(")"); SkipLayout()) {
      const size_t start = in_.offset();
      const bool has_braces = in_.Sees("{");
      const auto counts = Operator();
      if (!counts) {
        AddItem(items, depth);
        continue;
      }
      if (items.empty()) throw PatternError(start, "there is nothing to repeat");
      if (std::exchange(repeated, items.size()) == items.size()) {
        throw PatternError(
            start, "a repeat of a repeat needs parentheses; possessive forms are not supported");
      }
      const auto [min, max] = *counts;
      SkipLayout();
      const bool is_lazy = in_.Takes("?") != in_.flags.ungreedy;
      items.back() = WithinLimit(Repeated(std::move(items.back()), min, max, is_lazy), start);
      items.back().has_braces = has_braces;
    }
    return Node::Sequence(std::move(items));
  }

  // If a class has every character beyond ASCII, an endless repeat of it can take bytes instead,
  // which is cheaper. That repeat may start within a character, but only \B, or the choice among
  // matches, could tell.
  [[nodiscard]] Node Repeated(Node body, uint32_t min, uint32_t max, bool is_lazy) const {
    const bool may_merge = may_take_bytes_ && max == kUnbounded;
    const std::optional<Symbols> ascii = may_merge ? AsciiOfOpenClass(body) : std::nullopt;
    if (!ascii) return Node::Repeat(std::move(body), min, max, is_lazy);
    Node rest = Node::Repeat(Node::Leaf(*ascii | kHighBytes), 0, kUnbounded);
    if (min == 0) return rest;
    Node needed = min == 1 ? std::move(body) : Node::Repeat(std::move(body), min, min);
    return Node::Sequence({std::move(needed), std::move(rest)});
  }

  std::optional<std::pair<uint32_t, uint32_t>> Operator() {
    if (in_.Takes("*")) return {{0, kUnbounded}};
    if (in_.Takes("+")) return {{1, kUnbounded}};
    if (in_.Takes("?")) return {{0, 1}};
    return in_.Counts();
  }

  void AddItem(std::vector<Node>& items, uint32_t depth) {
    if (in_.Sees("(")) {
      if (std::optional<Node> group = Group(depth + 1)) items.push_back(std::move(*group));
    } else if (in_.Takes("\\Q")) {
      while (!in_.done() && !in_.Takes("\\E")) items.push_back(NodeOf(in_.Literal()));
    } else if (const std::optional<AssertionMask> mask = Assertion()) {
      items.push_back({.type = Type::kAssertion, .mask = *mask});
    } else {
      items.push_back(NodeOf(in_.Character()));
    }
  }

  // A Unicode class is hundreds of leaves, so a long row of them is refused before it is built.
  Node NodeOf(const Characters& characters) {
    Node node = characters.Spelled(encoding_);
    node.is_character = purpose_ == Purpose::kSpans;
    leaves_ += node.expanded;
    if (leaves_ > most_expanded_) RefuseSize(leaves_, in_.offset() - 1);
    return node;
  }

  std::optional<AssertionMask> Assertion() {
    if (in_.Takes("^")) return in_.flags.multiline ? kLineStart : kTextStart;
    if (in_.Takes("$")) return in_.flags.multiline ? kLineEnd : kTextEnd;
    if (in_.Takes("\\A")) return kTextStart;
    if (in_.Takes("\\z")) return kTextEnd;
    if (in_.Takes("\\b")) return kWordBoundary;
    if (in_.Takes("\\B")) return kAnywhere ^ kWordBoundary;
    return std::nullopt;
  }

  // Returns nothing for (?flags), which lasts until the group around it ends.
  std::optional<Node> Group(uint32_t depth) {
    const size_t start = in_.offset();
    if (depth > kMaxNesting) {
      throw PatternError(start,
                         fmt::format("groups nest deeper than the limit of {}", kMaxNesting));
    }
    for (const char* opening : {"(?=", "(?!", "(?<=", "(?<!"}) {
      if (in_.Sees(opening)) throw PatternError(start, "look-around is not supported");
    }
    if (in_.Sees("(?P=")) throw PatternError(start, "back-references are not supported");
    const Flags outer = in_.flags;
    uint32_t group = 0;
    if (in_.Takes("(?P<") || in_.Takes("(?<")) {
      SkipName(start);
      group = ++groups_;
    } else if (in_.Takes("(?")) {
      ReadFlags();
      if (in_.Takes(")")) return std::nullopt;
      if (!in_.Takes(":")) {
        throw PatternError(
            start, "this kind of group is not supported; the flags are i, m, s, u, x and U");
      }
    } else {
      in_.Skip(1);
      group = ++groups_;
    }
    Node body = Choice(depth);
    if (!in_.Takes(")")) throw PatternError(start, "this ( has no )");
    in_.flags = outer;
    if (group != 0 && purpose_ == Purpose::kSpans) return Node::Capture(std::move(body), group);
    return body;
  }

  void SkipName(size_t start) {
    const size_t name = in_.offset();
    while (!in_.done() && kWordBytes.Has(static_cast<uint8_t>(in_.rest()[0]))) in_.Skip(1);
    if (in_.offset() == name || !in_.Takes(">")) {
      throw PatternError(start, "a group's name is letters, digits and _, between < and >");
    }
  }

  void ReadFlags() {
    SetFlags(true);
    const size_t minus = in_.offset();
    if (in_.Takes("-") && !SetFlags(false)) throw PatternError(minus, "no flag follows the -");
    if (encoding_ == Encoding::kUtf8 && !in_.flags.unicode) {
      throw PatternError(minus,
                         "UTF-8 mode cannot match single bytes, so flag u cannot be cleared");
    }
  }

  // Returns false if no flag follows.
  bool SetFlags(bool value) {
    constexpr std::array kFields{&Flags::fold,     &Flags::multiline, &Flags::dot_all,
                                 &Flags::extended, &Flags::ungreedy,  &Flags::unicode};
    const std::string_view letters = in_.rest().substr(0, in_.rest().find_first_not_of("imsxUu"));
    for (const char letter : letters)
      in_.flags.*kFields.at(std::string_view("imsxUu").find(letter)) = value;
    in_.Skip(letters.size());
    return !letters.empty();
  }

  // With flag x, this skips white space, # to the end of the line, and (?# comments).
  void SkipLayout() {
    while (in_.flags.extended) {
      in_.Skip(in_.rest().find_first_not_of(" \t\n\v\f\r"));
      if (in_.Sees("#")) {
        in_.Skip(in_.rest().find('\n'));
      } else if (const size_t end = in_.Sees("(?#") ? in_.rest().find(')') : 0; end != 0) {
        if (end == std::string_view::npos)
          throw PatternError(in_.offset(), "this comment has no )");
        in_.Skip(end + 1);
      } else {
        return;
      }
    }
  }

  Lexer in_;
  Encoding encoding_;
  Purpose purpose_;
  uint64_t most_expanded_;
  bool may_take_bytes_;
  uint64_t leaves_ = 0;
  uint32_t groups_ = 0;
};

}  // namespace

Node Node::Sequence(std::vector<Node> items) { return Joined(Type::kSequence, std::move(items)); }

Node Node::Choice(std::vector<Node> choices) {
  std::vector<Node> kept;
  for (Node& choice : choices) {
    if (choice.type == Type::kSymbols && !kept.empty() && kept.back().type == Type::kSymbols) {
      kept.back().symbols |= choice.symbols;
    } else {
      kept.push_back(std::move(choice));
    }
  }
  return Joined(Type::kChoice, std::move(kept));
}

Node Node::Repeat(Node body, uint32_t min, uint32_t max, bool is_lazy) {
  Node repeat{.type = Type::kRepeat, .min = min, .max = max, .is_lazy = is_lazy};
  repeat.expanded = body.expanded * std::max(1U, max == kUnbounded ? min : max);
  repeat.children.push_back(std::move(body));
  return repeat;
}

Node Node::Capture(Node body, uint32_t group) {
  Node capture{.expanded = body.expanded, .group = group};
  capture.children.push_back(std::move(body));
  return capture;
}

bool Node::MayBeEmpty() const {
  if (type == Type::kSymbols) return false;
  if (type == Type::kChoice) return std::ranges::any_of(children, &Node::MayBeEmpty);
  if (type == Type::kRepeat && min == 0) return true;
  return std::ranges::all_of(children, &Node::MayBeEmpty);
}

bool Node::operator==(const Node&) const = default;

Node Parse(std::string_view pattern, Encoding encoding, Purpose purpose) {
  if (pattern.size() > kMaxPatternBytes) {
    throw PatternError(kMaxPatternBytes, fmt::format("the pattern has {} bytes; the limit is {}",
                                                     pattern.size(), kMaxPatternBytes));
  }
  return Parser(pattern, encoding, purpose).Whole();
}

}  // namespace kiln::impl::scan
