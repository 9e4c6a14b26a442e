#pragma once

#include "runtime/programs/family.hpp"

namespace kiln::impl::scan {

// Which regexes occur in which regions.
extern const Family kFamily;

}  // namespace kiln::impl::scan
