#pragma once

#include "scan/syntax/node.hpp"

namespace kiln::impl::scan {

// RE2's syntax. Throws PatternError.
Node Parse(std::string_view pattern, Encoding encoding);

}  // namespace kiln::impl::scan
