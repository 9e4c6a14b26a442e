#include "reading/toml_limits.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kiln::impl {
namespace {

// Together these two limits allow 4,096 levels.
constexpr uint64_t kMaxKeyParts = 64;
constexpr uint64_t kMaxOpenBrackets = 64;
constexpr uint64_t kMaxEntries = 1'000'000;
// At each dotted key, toml++ looks through all earlier ones.
constexpr uint64_t kMaxDottedKeys = 50'000;

// Returns the index after the string that starts at `at`.
size_t EndOfString(std::string_view text, size_t at) {
  const char quote = text[at];
  const std::string triple(3, quote);
  const bool is_long = text.substr(at).starts_with(triple);
  for (at += is_long ? 3 : 1; at < text.size(); ++at) {
    if (quote == '"' && text[at] == '\\') {
      ++at;
    } else if (!is_long && (text[at] == quote || text[at] == '\n')) {
      return at + 1;
    } else if (text.substr(at).starts_with(triple)) {
      // Up to two quotes before the closing three belong to the string.
      return std::min(text.find_first_not_of(quote, at), at + 5);
    }
  }
  return text.size();
}

}  // namespace

std::optional<Excess> FindTomlExcess(std::string_view text) {
  uint64_t key_parts = 1;
  uint64_t open_brackets = 0;
  uint64_t entries = 0;
  uint64_t dotted_key_parts = 0;
  const auto excess = [&](size_t at, std::string limit) {
    return Excess{1 + static_cast<uint64_t>(std::ranges::count(text.substr(0, at), '\n')),
                  std::move(limit)};
  };
  const auto is_among = [](char c, std::string_view set) {
    return set.find(c) != std::string::npos;
  };
  for (size_t at = 0; at < text.size();) {
    const char c = text[at];
    if (c == '"' || c == '\'') {
      at = EndOfString(text, at);
      continue;
    }
    if (c == '#') {
      at = text.find('\n', at);
      continue;
    }
    if (c == '.') ++key_parts;
    if (c == '=') dotted_key_parts += key_parts - 1;
    if (is_among(c, "\n=,[]{}")) key_parts = 1;
    if (is_among(c, "[{")) ++open_brackets;
    if (is_among(c, "]}") && open_brackets != 0) --open_brackets;
    if (is_among(c, ".=,[{")) ++entries;

    if (key_parts > kMaxKeyParts || open_brackets > kMaxOpenBrackets) {
      return excess(at, fmt::format("it nests too deeply; a key may have {} parts, and {} brackets "
                                    "may be open",
                                    kMaxKeyParts, kMaxOpenBrackets));
    }
    if (entries > kMaxEntries || dotted_key_parts > kMaxDottedKeys) {
      return excess(
          at,
          fmt::format(
              "it is too large; the limit is {} keys, tables and values, and {} dots within keys",
              kMaxEntries, kMaxDottedKeys));
    }
    ++at;
  }
  return std::nullopt;
}

}  // namespace kiln::impl
