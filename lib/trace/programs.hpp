// The programs in cl/trace.
#pragma once

#include "runtime/shaped.hpp"

namespace kiln::trace {

// A GPU's work-group stages its records in this many words of local memory, at an odd stride so
// that a column's words lie in different banks.
inline constexpr uint32_t kStagedWords = 4352;

extern const ShapedFamily kPrograms;

}  // namespace kiln::trace
