#pragma once

#include "runtime/family.hpp"

namespace kiln::trace::global {

void SelfTest(Context& context, TestRound round);

}  // namespace kiln::trace::global
