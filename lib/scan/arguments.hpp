// Converts the caller's structs to the library's. An error names the field that is wrong.
#pragma once

#include "core/abi.hpp"
#include "kiln/scan.h"
#include "runtime/work/memory_view.hpp"
#include "scan/locate/splicer.hpp"

KILN_RELEASED_UP_TO(kiln_scan_patterns, user_data);
KILN_RELEASED_UP_TO(kiln_scan_batch, admitted);
KILN_RELEASED_UP_TO(kiln_scan_replacement, user_data);

namespace kiln::impl::scan {

Source SourceOf(const kiln_scan_patterns& patterns);
// Compiles the patterns, or loads their tables from the cache, and reports those that are refused.
Tables TablesFor(const kiln_scan_patterns& patterns, const Source& source);

MemoryView CheckedHaystack(const Context& context, const kiln_scan_batch& batch);
// Returns the part of `presence` that so many regions fill.
std::span<uint32_t> CheckedBitmap(uint32_t* presence, uint64_t capacity, uint64_t regions,
                                  uint64_t row_words);
std::span<const uint64_t> CheckedStarts(const kiln_scan_batch& batch);
// Returns the regions' starts, and then the end of the last region.
std::vector<uint32_t> CheckedBounds(const kiln_scan_batch& batch);
std::string_view CheckedText(const void* bytes, uint64_t size, const char* name);
// They must lie in the batch's regions, in order, and each have one of so many texts.
std::span<const Span> CheckedSpans(const Span* spans, uint64_t count, const kiln_scan_batch& batch,
                                   size_t texts);

// Without `patterns`, any count of texts will do.
Replacement ReplacementOf(const kiln_scan_replacement* replacement, std::optional<size_t> patterns);

// Returns a function that gives a part to the client, and fails if the client says to stop.
template <typename Item>
auto Calling(int32_t (*callback)(void*, const Item*, uint64_t), void* user_data, const char* name) {
  if (callback == nullptr) Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is null; it is required", name);
  return [=](std::span<const Item> part) {
    if (part.empty() || callback(user_data, part.data(), part.size()) == 0) return;
    Fail(KILN_ERROR_CANCELLED, "the callback {} has stopped the call", name);
  };
}

}  // namespace kiln::impl::scan
