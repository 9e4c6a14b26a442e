#include "kiln_secrets/locate/rewrite.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <utility>
#include <vector>

namespace kiln::impl::tools::secrets {
namespace {

struct Token {
  std::string text;
  bool is_atom;  // An atom is a character, class or assertion, not a bracket, bar, flag or repeat.
};

std::vector<Token> TokensOf(const std::string& pattern) {
  static const RE2 kStructure(R"((\(\?P?<\w+>|\(\?[a-zA-Z-]*[:)]|[(|)*+?]))"
                              R"(|(\{(?:0|[1-9]\d*)(?:,(?:0|[1-9]\d*)?)?\}))");
  static const RE2 kAtom(R"((?s)\\Q.*?(?:\\E|\z))"
                         R"(|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*\])"
                         R"(|\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\[0-7]{1,3}|\\.|\C[\x80-\xbf]*)",
                         RE2::Latin1);
  std::vector<Token> tokens;
  for (re2::StringPiece rest = pattern; !rest.empty();) {
    const char* const start = rest.data();
    const bool is_atom = !RE2::Consume(&rest, kStructure);
    if (is_atom) RE2::Consume(&rest, kAtom);
    tokens.push_back({.text = std::string(start, rest.data()), .is_atom = is_atom});
  }
  return tokens;
}

bool IsFlags(const Token& token) {
  return token.text.starts_with("(?") && token.text.ends_with(')');
}

bool HasOuterChoice(const std::vector<Token>& tokens) {
  int depth = 0;
  for (const Token& token : tokens) {
    if (token.text.starts_with('(') && !IsFlags(token)) ++depth;
    if (token.text == ")") --depth;
    if (token.text == "|" && depth == 0) return true;
  }
  return false;
}

}  // namespace

std::string Normalised(const std::string& pattern) {
  static const RE2 kSign(R"(\(\?P?<|\\Q)", RE2::Latin1);
  if (!RE2::PartialMatch(pattern, kSign)) return pattern;
  std::string normal;
  for (const Token& token : TokensOf(pattern)) {
    std::string_view text = token.text;
    if (text.starts_with("\\Q")) {
      text.remove_prefix(2);
      if (text.ends_with("\\E")) text.remove_suffix(2);
      normal += RE2::QuoteMeta(std::string(text));
    } else {
      normal += !token.is_atom && text.ends_with('>') ? "(" : text;
    }
  }
  return normal;
}

std::string OpenEnded(const std::string& pattern) {
  std::string open;
  for (const Token& token : TokensOf(pattern)) {
    open += token.is_atom ? fmt::format("(?:{}|\\z)", token.text) : token.text;
  }
  return open;
}

bool HasEmptyLoop(const std::string& pattern) {
  static const RE2 kAssertion(R"([$^]|\\[AbBz])");
  static const RE2 kOptional(R"([*?]|\{0\D.*)");
  static const RE2 kEndless(R"([*+]|\{\d+,\})");
  // Tracks which parts of a group that is still open can match the empty text.
  struct Group {
    bool earlier_choice = false;
    bool earlier_items = true;
    bool last_item = true;
  };
  std::vector<Group> open(1);
  const auto append = [&](bool may_be_empty) {
    open.back().earlier_items &= open.back().last_item;
    open.back().last_item = may_be_empty;
  };
  bool follows_repeat = false;
  for (const Token& token : TokensOf(pattern)) {
    Group& group = open.back();
    const bool may_be_empty = group.earlier_choice || (group.earlier_items && group.last_item);
    const bool only_makes_lazy = std::exchange(follows_repeat, false) && token.text == "?";
    if (only_makes_lazy || IsFlags(token)) continue;
    if (token.is_atom) {
      append(RE2::FullMatch(token.text, kAssertion));
    } else if (token.text.starts_with('(')) {
      open.emplace_back();
    } else if (token.text == "|") {
      group = {.earlier_choice = may_be_empty};
    } else if (token.text == ")") {
      open.pop_back();
      append(may_be_empty);
    } else {
      if (group.last_item && RE2::FullMatch(token.text, kEndless)) return true;
      group.last_item |= RE2::FullMatch(token.text, kOptional);
      follows_repeat = true;
    }
  }
  return false;
}

std::optional<Core> WithoutLead(const std::string& pattern) {
  const std::vector<Token> tokens = TokensOf(pattern);
  const size_t lead = !tokens.empty() && IsFlags(tokens.front()) ? 1 : 0;
  size_t most_characters = 0;
  static const RE2 kOptional(R"(\{0,(\d+)\})");
  if (tokens.size() < lead + 3 || !tokens[lead].is_atom || HasOuterChoice(tokens) ||
      !RE2::FullMatch(tokens[lead + 1].text, kOptional, &most_characters)) {
    return std::nullopt;
  }
  constexpr size_t kLongestCharacter = 4;
  Core core{.pattern = lead == 1 ? tokens.front().text : "",
            .most_lead_bytes = kLongestCharacter * most_characters};
  const bool is_lazy = tokens[lead + 2].text == "?";
  for (size_t i = lead + (is_lazy ? 3 : 2); i < tokens.size(); ++i) core.pattern += tokens[i].text;
  return core;
}

}  // namespace kiln::impl::tools::secrets
