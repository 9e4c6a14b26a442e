#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kiln::impl {

struct Excess {
  uint64_t line;
  std::string limit;
};

// toml++ recurses once for each level of a document, and takes up to 300 bytes for each table or
// value. This looks at a text's structure, outside strings and comments, before toml++ does.
std::optional<Excess> FindTomlExcess(std::string_view text);

}  // namespace kiln::impl
