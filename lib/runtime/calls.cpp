#include "runtime/calls.hpp"

#include "core/error.hpp"
#include "runtime/vendors.hpp"

namespace kiln {
namespace {

constexpr unsigned kTries = 3;

void RequireOpenClOrHost(const Context& context) {
  if (!context.provider().is_cuda_only() || context.queues_on_host()) return;
  Fail(KILN_ERROR_UNKNOWN_PROVIDER, "only CUDA reaches {}, which serves labels alone; {}",
       context.title(), VendorOf(context.provider()).remedy);
}

}  // namespace

void RunOnce(Context& context, const std::function<void()>& work) {
  context.RequireUsable();
  RequireOpenClOrHost(context);
  context.health().RequireInService();
  context.queue().WithLock(work);
}

void RunUntilRight(Context& context, const Family& family, const std::function<void()>& work) {
  RunOnce(context, [&] {
    if (context.queues_on_host()) {
      work();
      return;
    }
    // Repeating would not mend a failure of these two, and must not hide it.
    LoadProgram(context, family);
    Queue& queue = context.queue();
    if (queue.is_busy()) queue.Finish();

    std::string fault;
    for (unsigned tries = 1;; ++tries) {
      try {
        queue.DrainOnFailure(work);
        break;
      } catch (const Failure& failure) {
        if (failure.status() != KILN_ERROR_DEVICE || tries == kTries || context.is_probe()) throw;
        queue.ForgetQueuedWork();
        fault = failure.what();
        context.log()(KILN_LOG_WARNING, "{}; repeating the work", fault);
      }
    }
    if (!fault.empty()) context.health().CountFault(fault);
  });
}

}  // namespace kiln
