#pragma once

#include "core/error.hpp"
#include "runtime/work/memory_view.hpp"

namespace kiln::impl::koalabear {

// Where a request's `output` fields put a matrix of elements. A buffer knows its own size, so it
// needs no `output_words`.
MemoryView ViewOfOutput(const Context& context, const auto& request, std::string_view name,
                        uint64_t columns, uint64_t rows) {
  const uint64_t words = columns * rows;
  const bool has_capacity = request.output_buffer == nullptr || request.output_words != 0;
  if (has_capacity && request.output_words < words) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "request.output_words is {}; {} columns of {} rows need {}",
         request.output_words, columns, rows, words);
  }
  return ViewOfPointerOrBuffer(context, {.name = name,
                                         .field = "request.output",
                                         .pointer = request.output,
                                         .buffer = request.output_buffer,
                                         .offset = request.output_offset,
                                         .count = words,
                                         .element_bytes = 4,
                                         .access = Access::kWrite});
}

}  // namespace kiln::impl::koalabear
