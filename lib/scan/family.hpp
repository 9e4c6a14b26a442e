#pragma once

#include "runtime/family.hpp"

namespace kiln::scan {

// Which regexes occur in which regions.
extern const Family kFamily;

}  // namespace kiln::scan
