// Converts the caller's request to the library's. An error names the field that is wrong.
#pragma once

#include "core/abi.hpp"
#include "kiln/trace.h"
#include "runtime/work/memory_view.hpp"
#include "trace/table.hpp"

KILN_RELEASED_UP_TO(kiln_trace_request, output_offset);
KILN_RELEASED_UP_TO(kiln_trace_shape, record_bytes);

namespace kiln::impl::trace {

struct Request {
  [[nodiscard]] const Layout& layout() const { return Layouts()[layout_index]; }
  [[nodiscard]] uint64_t record_bytes() const { return uint64_t{4} * layout().record_words; }
  [[nodiscard]] bool is_global() const { return layout().kind == kGlobal; }
  [[nodiscard]] uint64_t words() const { return height * layout().width; }

  uint32_t layout_index = 0;
  uint64_t count = 0;
  uint64_t height = 0;
  bool check = false;
  MemoryView records{};
  MemoryView output{};
  MemoryView summary{};  // Empty unless it is wanted.
};

// Leaves the request's views of memory empty.
Request CheckedDimensions(const kiln_trace_request& request);
Request CheckedRequest(const Context& context, const kiln_trace_request& request);

}  // namespace kiln::impl::trace
