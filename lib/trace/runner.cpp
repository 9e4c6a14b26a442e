#include "trace/runner.hpp"

#include <cstring>

#include "runtime/faults/calls.hpp"
#include "trace/device.hpp"
#include "trace/family.hpp"
#include "trace/global/family.hpp"
#include "trace/global/reference.hpp"
#include "trace/reference.hpp"

namespace kiln::impl::trace {
namespace {

void RunOnHost(const Request& request) {
  const std::span records = request.records.host_bytes();
  auto* const output = reinterpret_cast<uint32_t*>(request.output.host);
  if (!request.is_global()) {
    GenerateOnHost(request.layout(), records, request.height, output);
    return;
  }
  const kiln_trace_global_summary summary = global::GenerateOnHost(records, request.height, output);
  if (request.summary.size != 0) std::memcpy(request.summary.host, &summary, sizeof summary);
}

}  // namespace

void Generate(Context& context, const Request& request) {
  if (request.check && request.records.device == nullptr)
    CheckOnHost(request.layout(), request.records.host_bytes());
  auto& device = context.State<Device>();
  const auto work = [&] {
    if (request.words() == 0 && request.summary.size == 0) return;
    if (context.queues_on_host()) {
      RunOnHost(request);
    } else {
      device.Generate(request);
    }
  };
  // A queued trace cannot be repeated: by the next wait, other work may have used or changed it.
  if (request.output.host != nullptr || request.summary.host != nullptr) {
    RunUntilRight(context, request.is_global() ? global::kFamily : kFamily, work);
  } else {
    RunOnce(context, work);
  }
}

}  // namespace kiln::impl::trace
