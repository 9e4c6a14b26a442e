// SP1's commitments.
#pragma once

#include "commit/arguments.hpp"
#include "runtime/programs/family.hpp"

namespace kiln::impl::commit {

extern const Family kFamily;

}  // namespace kiln::impl::commit
