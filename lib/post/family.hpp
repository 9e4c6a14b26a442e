#pragma once

#include "runtime/family.hpp"

namespace kiln::post {

// Proof-of-space labels.
extern const Family kFamily;

}  // namespace kiln::post
