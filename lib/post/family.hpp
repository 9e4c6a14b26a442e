#pragma once

#include "runtime/programs/family.hpp"

namespace kiln::impl::post {

// Proof-of-space labels.
extern const Family kFamily;

}  // namespace kiln::impl::post
