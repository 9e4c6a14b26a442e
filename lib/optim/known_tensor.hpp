#pragma once

#include "cl/optim/shared.h"

namespace kiln::impl::optim {

// With the reference's answers filled in.
KnownTensor MakeKnownTensor();

}  // namespace kiln::impl::optim
