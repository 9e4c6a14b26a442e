#include "runtime/faults/calls.hpp"

#include "core/error.hpp"
#include "runtime/faults/hang.hpp"

namespace kiln::impl {
namespace {

constexpr unsigned kTries = 3;

void FinishEarlierWork(Queue& queue) {
  try {
    if (queue.is_busy()) queue.Finish();
  } catch (const Failure& failure) {
    throw EarlierFailure(failure);
  }
}

}  // namespace

void RunOnce(Context& context, const std::function<void()>& work) {
  context.RequireUsable();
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
    FinishEarlierWork(queue);

    std::string fault;
    for (unsigned tries = 1;; ++tries) {
      try {
        queue.DrainOnFailure(work);
        break;
      } catch (const Failure& failure) {
        const bool may_pass = failure.status() == KILN_ERROR_DEVICE && !IsHang(failure);
        if (!may_pass || tries == kTries || context.is_probe()) throw;
        queue.ForgetQueuedWork();
        fault = failure.what();
        context.log()(KILN_LOG_WARNING, "{}; repeating the work", fault);
      }
    }
    if (!fault.empty()) context.health().CountFault(fault);
  });
}

}  // namespace kiln::impl
