#include "runtime/faults/calls.hpp"

#include "core/error.hpp"
#include "runtime/backend.hpp"

namespace kiln::impl {
namespace {

void FinishEarlierWork(Queue& queue) {
  try {
    if (queue.is_busy()) queue.Finish();
  } catch (const Failure& failure) {
    throw FinalFailure(failure);
  }
}

}  // namespace

void RunOnce(Context& context, const Family& family, const Control& control,
             const std::function<void()>& work) {
  PrepareProgram(context, family, control);
  context.queue().WithLock(work, control);
}

void RunUntilRight(Context& context, const Family& family, const Control& control,
                   const std::function<void()>& work) {
  Queue& queue = context.queue();
  RunOnce(context, family, control, [&] {
    // Repeating this call would not mend a failure of earlier work, and must not hide it.
    FinishEarlierWork(queue);
    std::optional<Failure> fault;
    const auto recover = [&](const Failure& failure) {
      if (failure.status() != KILN_ERROR_DEVICE) return false;
      fault = failure;
      // A probe must show every fault, since it is there to judge a program.
      return !IsHang(failure) && !context.is_probe();
    };
    // A call counts as one fault, however many tries it took and however it ends.
    try {
      RepeatAfterFaults(context, [&] { queue.Attempt(work, control); }, recover);
    } catch (const Failure& failure) {
      const bool is_counted_by_queue = failure.status() == KILN_ERROR_DEVICE;
      if (fault && !is_counted_by_queue) context.health().Count(*fault);
      throw;
    }
    if (fault) context.health().Count(*fault);
  });
}

void RunUntilRight(Context& context, const Family& family, const Control& control,
                   std::span<const std::byte> output, const std::function<void()>& work) {
  bool may_write_late = false;
  try {
    RunUntilRight(context, family, control, [&] {
      may_write_late = context.queue().ReadsStraightInto(output);
      work();
    });
  } catch (const Hang& hang) {
    // After a takeover, the client would go on using memory that the hung card may yet write to.
    if (may_write_late) throw FinalFailure(hang);
    throw;
  }
}

void RepeatAfterFaults(const Context& context, const std::function<void()>& work,
                       const std::function<bool(const Failure&)>& recover) {
  constexpr unsigned kTries = 3;
  for (unsigned tries = 1;; ++tries) {
    try {
      work();
      return;
    } catch (const Failure& failure) {
      if (!recover(failure) || tries == kTries) throw;
      context.log()(KILN_LOG_WARNING, "{}; repeating the work", WithProvider(context, failure));
    }
  }
}

std::string WithProvider(const Context& context, const Failure& failure) {
  const std::string_view message = failure.what();
  if (message.starts_with(context.title())) return std::string(message);
  return fmt::format("{}: {}", context.title(), message);
}

}  // namespace kiln::impl
