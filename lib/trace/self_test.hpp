#pragma once

#include "runtime/context.hpp"
#include "runtime/shaped.hpp"

namespace kiln::trace {

// Throws KILN_ERROR_DEVICE on a wrong answer.
void SelfTest(kiln_context& context, Depth depth);

}  // namespace kiln::trace
