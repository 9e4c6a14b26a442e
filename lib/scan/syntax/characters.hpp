#pragma once

#include <optional>

#include "scan/syntax/code_points.hpp"
#include "scan/syntax/node.hpp"

namespace kiln::impl::scan {

// What matches one character: any of some single bytes, or of some characters beyond ASCII.
struct Characters {
  static Characters Of(const CodePoints& code_points);

  // Without bytes beyond ASCII.
  [[nodiscard]] CodePoints AsCodePoints() const;
  void Add(const Characters& more);

  // The ways to spell one of them in bytes.
  [[nodiscard]] Node Spelled(Encoding encoding) const;

  Symbols bytes{};
  CodePoints wide{};
};

// If `node` spells, in UTF-8 mode, a class with every character beyond ASCII: its other members.
std::optional<Symbols> AsciiOfOpenClass(const Node& node);

}  // namespace kiln::impl::scan
