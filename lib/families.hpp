#pragma once

#include <span>

#include "runtime/shaped.hpp"

namespace kiln {

// Every family but labels, which have more shapes.
std::span<const ShapedFamily* const> ShapedFamilies();

}  // namespace kiln
