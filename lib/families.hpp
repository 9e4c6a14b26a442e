#pragma once

#include <span>

#include "runtime/family.hpp"

namespace kiln {

// The one table of families.
std::span<const Family* const> Families();

}  // namespace kiln
