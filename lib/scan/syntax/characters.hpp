#pragma once

#include <optional>

#include "scan/syntax/pattern.hpp"
#include "scan/syntax/unicode.hpp"

namespace kiln::impl::scan {

// What matches one character: any of some single bytes, or of some characters beyond ASCII.
struct Characters {
  static Characters Of(const CodePoints& code_points);

  // Leaves out the single bytes beyond ASCII, which are no characters.
  [[nodiscard]] CodePoints AsCodePoints() const;
  void Add(const Characters& more);

  // Returns a pattern over bytes that matches any one of these characters.
  [[nodiscard]] Node Spelled(Encoding encoding) const;

  Symbols bytes{};
  CodePoints wide{};
};

// If `node` spells, in UTF-8 mode, a class with every character beyond ASCII, this returns the
// members of the class within ASCII.
std::optional<Symbols> AsciiOfOpenClass(const Node& node);

}  // namespace kiln::impl::scan
