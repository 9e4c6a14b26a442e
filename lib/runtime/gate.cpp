#include "runtime/gate.hpp"

#include <atomic>

#include "cl/common/gate.h"
#include "core/os/system.hpp"

namespace kiln {

Gate::Gate(Backend& backend)
    : memory_(backend.AllocateInPlace(sizeof(uint32_t) * kGateCounters * kGateCounterWords)) {}

void Gate::Close() noexcept {
  if (!memory_) return;
  auto* const words = reinterpret_cast<std::atomic<uint32_t>*>(memory_->in_place);
  for (size_t i = 0; i < kGateCounters; ++i) {
    std::atomic<uint32_t>& counter = words[i * kGateCounterWords];
    for (uint32_t inside = 0; !counter.compare_exchange_strong(inside, kGateClosed); inside = 0) {
      Nap(1e-4);
    }
  }
}

}  // namespace kiln
