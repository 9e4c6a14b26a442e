// C entry points of kiln/trace.h.
#include "core/abi.hpp"
#include "runtime/devices/lineup.hpp"
#include "trace/family.hpp"

using namespace kiln;
using namespace kiln::impl;
using namespace kiln::impl::trace;

namespace {

void WriteShape(const kiln_trace_request& given, kiln_trace_shape* shape) {
  const Request checked = CheckedDimensions(given);
  WriteStruct({.struct_size = 0,
               .width = checked.layout().width,
               .height = checked.height,
               .record_bytes = checked.record_bytes()},
              shape, "shape");
}

}  // namespace

kiln_status kiln_trace_get_shape(const kiln_trace_request* request, kiln_trace_shape* shape) {
  return Guard([&] { WriteShape(ReadStruct(request, "request"), shape); });
}

kiln_status kiln_trace_generate(kiln_context* context, const kiln_trace_request* request,
                                kiln_trace_shape* shape) {
  return Guard([&] {
    const kiln_trace_request given = ReadStruct(request, "request");
    if (shape != nullptr) WriteShape(given, shape);
    const Control control(ControlOf(given.control).get(), &ContextOf(context).control());
    const bool has_buffers = given.records_buffer != nullptr || given.output_buffer != nullptr ||
                             given.summary_buffer != nullptr;
    LineupOf(context).RunUnlessTied(has_buffers, [&](Context& chosen) {
      Generate(chosen, CheckedRequest(chosen, given), control);
    });
  });
}
