#pragma once

#include "runtime/family.hpp"

namespace kiln::optim {

// AdamW and gradient clipping.
extern const Family kFamily;

}  // namespace kiln::optim
