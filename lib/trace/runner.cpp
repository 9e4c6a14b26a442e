
#include <cstring>

#include "runtime/faults/calls.hpp"
#include "trace/device.hpp"
#include "trace/family.hpp"
#include "trace/global/reference.hpp"
#include "trace/reference.hpp"

namespace kiln::impl::trace {
namespace {

void RunOnHost(const Request& request, const Control& control) {
  const std::span records = request.records.host_bytes();
  auto* const output = reinterpret_cast<uint32_t*>(request.output.host);
  if (!request.is_global()) {
    GenerateOnHost(request.layout(), records, request.height, output, control);
    return;
  }
  const kiln_trace_global_summary summary =
      global::GenerateOnHost(records, request.height, output, control);
  if (request.summary.size != 0) std::memcpy(request.summary.host, &summary, sizeof summary);
}

}  // namespace

void Generate(Context& context, const Request& request, const Control& control) {
  if (request.check && request.records.device == nullptr)
    CheckOnHost(request.layout(), request.records.host_bytes());
  // The kernel that checks records is in the recursion chips' program, whatever the chip.
  if (request.check && request.records.device != nullptr) PrepareProgram(context, kFamily, control);
  const Family& family = request.is_global() ? global::kFamily : kFamily;
  auto& device = context.State<Device>();
  const auto work = [&] {
    if (request.words() == 0 && request.summary.size == 0) return;
    if (context.queues_on_host()) {
      RunOnHost(request, control);
    } else {
      device.Generate(request);
    }
  };
  // A queued trace cannot be repeated: by the next wait, other work may have used or changed it.
  if (request.output.host != nullptr || request.summary.host != nullptr) {
    RunUntilRight(context, family, control, work);
  } else {
    RunOnce(context, family, control, work);
  }
}

}  // namespace kiln::impl::trace
