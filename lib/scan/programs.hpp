// The programs in cl/scan.
#pragma once

#include "runtime/shaped.hpp"

namespace kiln::scan {

// Bytes of text for each work-group.
inline constexpr uint32_t kTile = 32 * 1024;

extern const ShapedFamily kPrograms;

}  // namespace kiln::scan
