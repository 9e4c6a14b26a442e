// The Global chip on the host. Events need no alignment.
#pragma once

#include <cstddef>

#include "core/control.hpp"
#include "kiln/trace.h"
#include "trace/global/curve.hpp"

namespace kiln::impl::trace::global {

using Row = std::array<uint32_t, kWidth>;

const Row& PaddingRow();

kiln_trace_global_summary GenerateOnHost(std::span<const std::byte> events, uint64_t height,
                                         uint32_t* output, const Control& control = Control());

// Whether this can be row `index`, with that event, or a row of padding if `event` is empty. Other
// rows decide the sum before it, so any point on the curve will do for that.
bool MayBeRow(std::span<const std::byte> event, uint64_t index, std::span<const uint32_t> row);

// Whether these words can be the summary of `count` events, of which the last has this row.
bool MayBeSummary(std::span<const uint32_t> words, uint64_t count,
                  std::span<const uint32_t> last_row);

}  // namespace kiln::impl::trace::global
