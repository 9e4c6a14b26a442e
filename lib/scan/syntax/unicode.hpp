// What patterns can ask of Unicode's tables.
#pragma once

#include <optional>
#include <string_view>

#include "scan/syntax/code_points.hpp"

namespace kiln::impl::scan {

std::string_view UnicodeVersion();

// A general category such as L or Lu, a script such as Greek, or Any.
std::optional<CodePoints> UnicodeClass(std::string_view name);

CodePoints WithOtherCases(const CodePoints& characters);

}  // namespace kiln::impl::scan
