#pragma once

#include "runtime/context.hpp"
#include "runtime/shaped.hpp"

namespace kiln::optim {

// Throws KILN_ERROR_DEVICE on a wrong answer.
void SelfTest(kiln_context& context, Depth depth);

}  // namespace kiln::optim
