// docs/scan.md states these.
#pragma once

#include <cstdint>

#include "kiln/scan.h"

namespace kiln::impl::scan {

inline constexpr uint64_t kMaxPatternBytes = 65'536;
inline constexpr uint32_t kMaxNesting = 200;
inline constexpr uint32_t kMaxRepeats = 32'768;
// Characters and assertions, with counted repeats written out.
inline constexpr uint64_t kMaxExpanded = 65'536;
inline constexpr uint64_t kMaxExpandedForSpans = uint64_t{1} << 22;
inline constexpr uint64_t kMaxTransitions = uint64_t{1} << 20;

inline constexpr uint64_t kMaxPatterns = KILN_SCAN_MAX_PATTERNS;
inline constexpr uint64_t kMaxExpandedInAll = uint64_t{1} << 23;
inline constexpr uint64_t kMaxTransitionsInAll = uint64_t{1} << 25;
inline constexpr uint64_t kMaxAlternativesInAll = uint64_t{1} << 18;

// With more, name_of_place in cl/scan/marks.cl would overflow.
inline constexpr uint64_t kMaxRegions = uint64_t{1} << 27;
inline constexpr uint64_t kMaxBitmapWords = uint64_t{1} << 26;

}  // namespace kiln::impl::scan
