#include "trace/arguments.hpp"

#include "core/error.hpp"
#include "core/sizes.hpp"
#include "koalabear/output.hpp"

namespace kiln::impl::trace {
namespace {

MemoryView ViewOfSummary(const Context& context, const kiln_trace_request& request) {
  if (request.summary == nullptr && request.summary_buffer == nullptr &&
      request.summary_offset == 0) {
    return {};
  }
  if (request.chip != KILN_CHIP_GLOBAL) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "request.chip is {}, but only KILN_CHIP_GLOBAL has a summary",
         request.chip);
  }
  return ViewOfPointerOrBuffer(context, {.name = "the summary",
                                         .field = "request.summary",
                                         .pointer = request.summary,
                                         .buffer = request.summary_buffer,
                                         .offset = request.summary_offset,
                                         .count = sizeof(kiln_trace_global_summary) / 4,
                                         .element_bytes = 4,
                                         .access = Access::kWrite});
}

}  // namespace

Request CheckedDimensions(const kiln_trace_request& request) {
  if (request.chip > KILN_CHIP_GLOBAL || request.trace > KILN_TRACE_MAIN) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "request.chip is {} and request.trace {}; they must be a KILN_CHIP_* and 0 or 1",
         request.chip, request.trace);
  }
  Request checked{.layout_index = (2 * request.chip) + request.trace,
                  .count = request.count,
                  .check = request.check != 0};
  if (checked.layout().record_words == 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{}, so it has only a main trace",
         request.chip == KILN_CHIP_GLOBAL
             ? "the Global chip has no instructions"
             : "the prefix-sum chip's instructions have no fixed layout");
  }
  if (request.has_fixed_height == 0 && request.fixed_height != 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "request.fixed_height is {}, but has_fixed_height is 0",
         request.fixed_height);
  }
  // No size in bytes can overflow below this.
  constexpr uint64_t kMaxRows = uint64_t{1} << 52;
  if (request.count > kMaxRows || request.fixed_height > kMaxRows) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "request.count is {} and fixed_height {}; sizes would overflow above 2^52", request.count,
         request.fixed_height);
  }
  if (checked.is_global() && request.count >= uint64_t{1} << 30) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "request.count is {}; the Global chip's bins hold the lookups of fewer than 2^30 events",
         request.count);
  }
  checked.height = request.has_fixed_height != 0
                       ? request.fixed_height
                       : std::max<uint64_t>(16, RoundUp(checked.count, 32));
  if (checked.count > checked.height)
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} records do not fit in the fixed height of {}",
         checked.count, checked.height);
  return checked;
}

Request CheckedRequest(const Context& context, const kiln_trace_request& request) {
  Request checked = CheckedDimensions(request);
  checked.records = ViewOfPointerOrBuffer(context, {.name = "the records",
                                                    .field = "request.records",
                                                    .pointer = request.records,
                                                    .buffer = request.records_buffer,
                                                    .offset = request.records_offset,
                                                    .count = checked.count * checked.record_bytes(),
                                                    .alignment = 4});
  if (request.records_offset % 4 != 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "request.records_offset is {}; it must be a multiple of 4",
         request.records_offset);
  }
  checked.output = koalabear::ViewOfOutput(context, request, "the trace", checked.layout().width,
                                           checked.height);
  checked.summary = ViewOfSummary(context, request);

  OverlapCheck overlaps;
  overlaps.Add(checked.records, "the records");
  overlaps.Add(checked.output, "the trace");
  overlaps.Add(checked.summary, "the summary");
  overlaps.Require();
  return checked;
}

}  // namespace kiln::impl::trace
