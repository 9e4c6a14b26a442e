#pragma once

#include "runtime/programs/family.hpp"

namespace kiln::impl::trace::global {

// SP1's Global chip. It has programs of its own, so that only its users wait for them to compile.
extern const Family kFamily;

}  // namespace kiln::impl::trace::global
