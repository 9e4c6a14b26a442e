// Converts the caller's structs to the library's. An error names the field that is wrong.
#pragma once

#include "core/abi.hpp"
#include "kiln/scan.h"
#include "runtime/work/memory_view.hpp"
#include "scan/compile/rules.hpp"

KILN_RELEASED_UP_TO(kiln_scan_patterns, user_data);
KILN_RELEASED_UP_TO(kiln_scan_batch, admitted);

namespace kiln::impl::scan {

Source SourceOf(const kiln_scan_patterns& patterns);
// Compiles the patterns, or loads their tables from the cache, and reports those that are refused.
Tables TablesFor(const kiln_scan_patterns& patterns, const Source& source);

MemoryView CheckedHaystack(const Context& context, const kiln_scan_batch& batch);
// Returns the part of `presence` that so many regions fill.
std::span<uint32_t> CheckedBitmap(uint32_t* presence, uint64_t capacity, uint64_t regions,
                                  uint64_t row_words);
// Returns the regions' starts, and then the end of the last region.
std::vector<uint32_t> CheckedBounds(const kiln_scan_batch& batch);

}  // namespace kiln::impl::scan
