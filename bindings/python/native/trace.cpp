#include "native.hpp"

namespace kiln::python {
namespace {

// The values are the chip, the trace, the count of records, whether the height is fixed, and that
// height.
using TraceValues = std::tuple<uint32_t, uint32_t, uint64_t, bool, uint64_t>;

kiln_trace_request TraceRequest(const TraceValues& values) {
  const auto& [chip, trace, count, is_fixed, height] = values;
  auto request = Sized<kiln_trace_request>();
  request.chip = chip;
  request.trace = trace;
  request.count = count;
  request.fixed_height = height;
  request.has_fixed_height = is_fixed ? 1 : 0;
  return request;
}

std::tuple<uint64_t, uint64_t, uint64_t> TraceShape(const TraceValues& values) {
  const kiln_trace_request request = TraceRequest(values);
  auto shape = Sized<kiln_trace_shape>();
  Check(kiln_trace_get_shape(&request, &shape));
  return {shape.width, shape.height, shape.record_bytes};
}

// `summary` is empty unless it is wanted.
void GenerateTrace(const Device& device, const TraceValues& values,
                   const Flat<const uint8_t>& records, bool checks, const Flat<uint32_t>& output,
                   const Flat<uint32_t>& summary) {
  kiln_trace_request request = TraceRequest(values);
  request.check = checks ? 1 : 0;
  request.records = records.data();
  request.output = output.data();
  request.output_words = output.size();
  if (summary.size() * sizeof(uint32_t) == sizeof *request.summary) {
    request.summary = reinterpret_cast<kiln_trace_global_summary*>(summary.data());
  }
  Check(kiln_trace_generate(device.context.get(), &request, nullptr));
}

}  // namespace

void DefineTrace(nb::module_& module) {
  module.def("trace_shape", TraceShape);
  module.def("trace", GenerateTrace, WithoutGil());
}

}  // namespace kiln::python
