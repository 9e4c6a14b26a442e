#include "shims/opencl_breakdown.hpp"

#include <CL/cl.h>

#include <cstdlib>
#include <mutex>
#include <utility>
#include <vector>

namespace kiln::test {
namespace {

Breakdown BreakdownInEnvironment() {
  const char* const value = std::getenv("SHIM_BREAKDOWN");
  if (value == nullptr) return {};
  return {.kind = static_cast<Breakdown::Kind>(value[0] - '0'),
          .after = std::strtoull(value + 2, nullptr, 10)};
}

std::mutex breakdown_mutex;
Breakdown current = BreakdownInEnvironment();
uint64_t spared = 0;
uint64_t struck = 0;
std::vector<std::pair<cl_command_queue, cl_event>> delays;

}  // namespace

void BreakDown(const Breakdown& breakdown) {
  const std::scoped_lock lock(breakdown_mutex);
  current = breakdown;
  spared = 0;
  struck = 0;
}

uint64_t StrikesSoFar() {
  const std::scoped_lock lock(breakdown_mutex);
  return struck;
}

bool Strikes(Breakdown::Kind kind) {
  const std::scoped_lock lock(breakdown_mutex);
  if (kind != current.kind || struck == current.strikes) return false;
  if (spared < current.after) {
    ++spared;
    return false;
  }
  ++struck;
  return true;
}

void DelayIfStruck(Breakdown::Kind kind, cl_command_queue queue) {
  if (!Strikes(kind)) return;
  cl_context context = nullptr;
  clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), static_cast<void*>(&context),
                        nullptr);
  cl_event signal = clCreateUserEvent(context, nullptr);
  clEnqueueMarkerWithWaitList(queue, 1, &signal, nullptr);
  clRetainCommandQueue(queue);
  const std::scoped_lock lock(breakdown_mutex);
  delays.emplace_back(queue, signal);
}

uint64_t RunLateWork() {
  BreakDown({});
  const auto ended = std::exchange(delays, {});
  for (const auto& [queue, signal] : ended) clSetUserEventStatus(signal, CL_COMPLETE);
  for (const auto& [queue, signal] : ended) {
    clFinish(queue);
    clReleaseEvent(signal);
    clReleaseCommandQueue(queue);
  }
  return ended.size();
}

}  // namespace kiln::test

// For test/clients/late_work.rs.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" void shim_hold_work_back(bool transfers) {
  using Kind = kiln::test::Breakdown::Kind;
  kiln::test::BreakDown({.kind = transfers ? Kind::kLateTransfer : Kind::kLate});
}

extern "C" uint64_t shim_run_late_work() { return kiln::test::RunLateWork(); }
// NOLINTEND(readability-identifier-naming)
