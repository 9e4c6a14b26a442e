// Converts the caller's structs to the library's. An error names the field that is wrong.
#pragma once

#include "kiln/scan.h"
#include "runtime/work/memory_view.hpp"
#include "scan/compile/rules.hpp"

namespace kiln::impl::scan {

Source SourceOf(const kiln_scan_patterns& patterns);

MemoryView CheckedHaystack(const Context& context, const kiln_scan_batch& batch);
// Returns the part of `presence` that so many regions fill.
std::span<uint32_t> CheckedBitmap(uint32_t* presence, uint64_t capacity, uint64_t regions,
                                  uint64_t row_words);
// Returns the regions' starts, and then the end of the last region.
std::vector<uint32_t> CheckedBounds(const kiln_scan_batch& batch);

}  // namespace kiln::impl::scan
