#pragma once

#include "cl/optim/shared.h"

namespace kiln::optim {

// With the reference's answers filled in.
KnownTensor MakeKnownTensor();

}  // namespace kiln::optim
