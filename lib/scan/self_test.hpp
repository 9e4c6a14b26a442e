#pragma once

#include "runtime/context.hpp"
#include "runtime/shaped.hpp"

namespace kiln::scan {

// Throws KILN_ERROR_DEVICE on a wrong answer.
void SelfTest(kiln_context& context, Depth depth);

}  // namespace kiln::scan
