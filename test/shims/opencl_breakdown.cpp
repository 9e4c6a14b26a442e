#include "shims/opencl_breakdown.hpp"

#include <cstdlib>
#include <mutex>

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

}  // namespace kiln::test
