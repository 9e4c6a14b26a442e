#pragma once

#include "runtime/programs/family.hpp"

namespace kiln::impl::optim {

// AdamW and gradient clipping.
extern const Family kFamily;

}  // namespace kiln::impl::optim
