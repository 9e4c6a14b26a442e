#pragma once

#include "runtime/programs/family.hpp"

namespace kiln::impl::trace {

// SP1's recursion traces.
extern const Family kFamily;

}  // namespace kiln::impl::trace
