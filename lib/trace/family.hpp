#pragma once

#include "runtime/family.hpp"

namespace kiln::trace {

// SP1's traces.
extern const Family kFamily;

}  // namespace kiln::trace
