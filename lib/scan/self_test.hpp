#pragma once

#include "runtime/family.hpp"

namespace kiln::scan {

void SelfTest(Context& context, TestRound round);

}  // namespace kiln::scan
