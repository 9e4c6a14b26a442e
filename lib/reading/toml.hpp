// TOML as gitleaks reads it. `path` is for messages.
#pragma once

#include <toml++/toml.h>

#include "core/text.hpp"
#include "reading/text_file.hpp"
#include "reading/toml_limits.hpp"

namespace kiln::impl {

inline toml::table ParseToml(std::string_view text, const std::string& path) {
  if (const std::optional<Excess> excess = FindTomlExcess(text)) {
    Reject(path, excess->line, excess->limit);
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    Reject(path, error.source().begin.line, "not valid TOML: " + Printable(error.description()));
  }
}

// The case of a key does not count.
inline toml::node_view<const toml::node> ValueOf(const toml::table& table, std::string_view key,
                                                 const std::string& path) {
  const toml::node* found = nullptr;
  for (const auto& [spelling, value] : table) {
    if (Lower(spelling) != Lower(key)) continue;
    if (found != nullptr) {
      Reject(path, value.source().begin.line,
             fmt::format("the key {} is spelled in two ways, and either could apply", key));
    }
    found = &value;
  }
  return toml::node_view(found);
}

}  // namespace kiln::impl
