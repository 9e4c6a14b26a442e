#include "runtime/programs/starter.hpp"

#include <utility>

#include "core/error.hpp"
#include "core/forks.hpp"

namespace kiln::impl {

void Starter::Run(const Control& control, Job job) {
  const std::unique_lock turn = control.Lock(mutex_);
  if (running_.valid()) WaitForJob(control);
  running_ = {};
  crash_guard_.SetExcused(false);
  if (!control.is_steered()) {
    job(control);
    return;
  }
  running_ = std::async(std::launch::async, [this, job = std::move(job),
                                             at_work = std::make_unique<AtWork>()]() mutable {
    // The future would keep these two until the next call.
    const std::unique_ptr<AtWork> until_done = std::move(at_work);
    std::exchange(job, nullptr)(closing_);
  });
  WaitForJob(control);
  running_.get();
}

void Starter::Settle(const Control& control) {
  const std::unique_lock turn = control.Lock(mutex_);
  if (!running_.valid()) return;
  WaitForJob(control);
  try {
    running_.get();
  } catch (const Failure& failure) {
    if (failure.status() == KILN_ERROR_DEVICE) throw;
  }
}

void Starter::WaitForJob(const Control& control) {
  constexpr std::chrono::milliseconds kBetweenPolls(4);
  while (running_.wait_for(kBetweenPolls) != std::future_status::ready) {
    if (!control.cancelled()) continue;
    crash_guard_.SetExcused(true);
    control.ThrowIfCancelled();
  }
}

}  // namespace kiln::impl
