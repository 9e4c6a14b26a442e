#pragma once

#include "runtime/family.hpp"

namespace kiln::optim {

void SelfTest(Context& context, TestRound round);

}  // namespace kiln::optim
