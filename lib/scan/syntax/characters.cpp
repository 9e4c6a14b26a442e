#include "scan/syntax/lexer.hpp"

#include <map>

namespace kiln::impl::scan {
namespace {

constexpr uint32_t kReplacementCharacter = 0xfffd;

// The characters that start with one lead byte, and the count of bytes that follow it.
struct Lead {
  explicit Lead(uint32_t byte)
      : following(1U + (byte >= 0xe0 ? 1U : 0U) + (byte >= 0xf0 ? 1U : 0U)) {
    base = (byte & (0x3fU >> following)) << (6 * following);
    // Overlong forms and surrogates are no characters.
    constexpr std::array<uint32_t, 3> kFirstOfLength{0x80, 0x800, 0x10000};
    first = std::max(base, kFirstOfLength.at(following - 1));
    last = byte == 0xed ? 0xd7ff : std::min(kLastCodePoint, base + (1U << (6 * following)) - 1);
  }

  uint32_t following;
  uint32_t base;  // The code point that the lead spells if all later bytes are 0x80.
  uint32_t first, last;
};

// The choices for one byte of a character. Bytes after which the same may follow share a branch.
class Branches {
 public:
  // After `byte`, `following` more bytes spell one of `characters`, counted from `base`.
  void Add(uint32_t byte, uint32_t following, const CodePoints& characters, uint32_t base) {
    if (characters.empty()) return;
    std::vector<CodePoints::Range> rest;
    for (const auto& [first, last] : characters.ranges())
      rest.push_back({first - base, last - base});
    bytes_[{following, std::move(rest)}] |= Symbols::Of(byte);
  }

  [[nodiscard]] std::vector<Node> Choices() const {
    std::vector<Node> choices;
    for (const auto& [rest, bytes] : bytes_) {
      const auto& [following, ranges] = rest;
      choices.push_back(
          following == 0 ? Node::Leaf(bytes)
                         : Node::Sequence({Node::Leaf(bytes), Continuations(following, ranges)}));
    }
    return choices;
  }

 private:
  static Node Continuations(uint32_t count, const std::vector<CodePoints::Range>& ranges) {
    CodePoints values;
    for (const auto& [first, last] : ranges) values.Add(first, last);
    const uint32_t step = 1U << (6 * (count - 1));
    Branches next;
    for (uint32_t digit = 0; digit < 64; ++digit) {
      const uint32_t base = digit * step;
      next.Add(0x80 + digit, count - 1, values.Within(base, base + step - 1), base);
    }
    return Node::Choice(next.Choices());
  }

  std::map<std::pair<uint32_t, std::vector<CodePoints::Range>>, Symbols> bytes_;
};

}  // namespace

Characters Characters::Of(const CodePoints& code_points) {
  Characters characters{.wide = code_points.Within(0x80, kLastCodePoint)};
  const CodePoints ascii = code_points.Within(0, 0x7f);
  for (const auto& [first, last] : ascii.ranges()) characters.bytes |= Symbols::Range(first, last);
  return characters;
}

CodePoints Characters::AsCodePoints() const {
  CodePoints all = wide;
  (bytes & kAsciiBytes).ForEach([&](uint32_t byte) { all.Add(byte, byte); });
  return all;
}

void Characters::Add(const Characters& more) {
  bytes |= more.bytes;
  wide.Add(more.wide);
}

Node Characters::Spelled(Encoding encoding) const {
  if (wide.empty()) return Node::Leaf(bytes);
  const bool is_well_formed = encoding == Encoding::kUtf8;
  Symbols singles = bytes;
  if (is_well_formed && wide.Covers(kReplacementCharacter, kReplacementCharacter)) {
    singles |= Symbols::Of(kStrayByte);
  }
  Symbols whole_leads;
  Branches branches;
  for (uint32_t byte = 0xc2; byte <= 0xf4; ++byte) {
    const Lead lead(byte);
    if (is_well_formed && wide.Covers(lead.first, lead.last)) {
      whole_leads |= Symbols::Of(byte);
    } else {
      branches.Add(byte, lead.following, wide.Within(lead.first, lead.last), lead.base);
    }
  }
  std::vector<Node> choices = branches.Choices();
  if (!whole_leads.empty()) {
    // Well-formed text needs no count of continuations. Stopping early leads nowhere, since no
    // other character starts with one.
    choices.push_back(
        Node::Sequence({Node::Leaf(singles | whole_leads),
                        Node::Repeat(Node::Leaf(kContinuationBytes), 0, kUnbounded)}));
  } else if (!singles.empty() || choices.empty()) {
    choices.push_back(Node::Leaf(singles));
  }
  return Node::Choice(std::move(choices));
}

std::optional<Symbols> AsciiOfOpenClass(const Node& node) {
  if (node.children.empty()) return std::nullopt;
  Characters open{.bytes = node.children.front().symbols & kAsciiBytes};
  open.wide.Add(0x80, kLastCodePoint);
  return open.Spelled(Encoding::kUtf8) == node ? std::optional(open.bytes) : std::nullopt;
}

}  // namespace kiln::impl::scan
