#pragma once

#include "runtime/family.hpp"

namespace kiln::trace {

void SelfTest(Context& context, TestRound round);

}  // namespace kiln::trace
