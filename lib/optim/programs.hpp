// The programs in cl/optim.
#pragma once

#include "runtime/shaped.hpp"

namespace kiln::optim {

extern const ShapedFamily kPrograms;

}  // namespace kiln::optim
