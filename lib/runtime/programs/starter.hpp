#pragma once

#include <functional>
#include <future>
#include <mutex>

#include "core/control.hpp"
#include "runtime/programs/crash_guard.hpp"

namespace kiln::impl {

// Lets the client cancel a call that compiles, although a driver's compiler cannot be stopped. The
// job gets a thread of its own, and after a cancellation it goes on there. So a job must own what
// it uses, or use only what outlives the starter. Jobs take turns.
class Starter {
 public:
  // The job obeys the control that it is given, and not the caller's, which it may outlive.
  using Job = std::function<void(const Control&)>;

  explicit Starter(CrashGuard& crash_guard) : crash_guard_(crash_guard) {}
  Starter(const Starter&) = delete;
  Starter& operator=(const Starter&) = delete;
  ~Starter() { closing_.Cancel(); }

  // Runs `job` to its end and throws what it threw, or throws KILN_ERROR_CANCELLED. It first waits
  // for any job that a cancelled call left behind, and ignores that one's failure.
  void Run(const Control& control, Job job);
  // Only waits for such a job. If the job met a fault of the device, this throws it.
  void Settle(const Control& control);

 private:
  void WaitForJob(const Control& control);

  CrashGuard& crash_guard_;
  std::mutex mutex_;
  Control closing_;
  std::future<void> running_;  // Its destructor waits for the job.
};

}  // namespace kiln::impl
