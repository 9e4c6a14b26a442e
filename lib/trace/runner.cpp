#include "trace/runner.hpp"

#include "runtime/calls.hpp"
#include "trace/device.hpp"
#include "trace/family.hpp"
#include "trace/reference.hpp"

namespace kiln::trace {

void Generate(Context& context, const Request& request) {
  const Layout& layout = request.layout();
  if (request.check && request.records.device == nullptr)
    CheckOnHost(layout, request.records.host_bytes());
  auto& device = context.State<Device>();
  const auto work = [&] {
    if (request.words() == 0) return;
    if (context.queues_on_host()) {
      GenerateOnHost(layout, request.records.host_bytes(), request.height,
                     reinterpret_cast<uint32_t*>(request.output.host));
    } else {
      device.Generate(request);
    }
  };
  // A queued trace cannot be repeated: by the next wait, other work may have used or changed it.
  if (request.output.host != nullptr) {
    RunUntilRight(context, kFamily, work);
  } else {
    RunOnce(context, work);
  }
}

}  // namespace kiln::trace
