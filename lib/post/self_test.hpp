#pragma once

#include "runtime/family.hpp"

namespace kiln::post {

void SelfTest(Context& context, TestRound round);

}  // namespace kiln::post
