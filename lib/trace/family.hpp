#pragma once

#include "runtime/family.hpp"

namespace kiln::trace {

// SP1's recursion traces.
extern const Family kFamily;
// The Global chip has programs of its own, so that only its users wait for them to compile.
extern const Family kGlobalFamily;

}  // namespace kiln::trace
