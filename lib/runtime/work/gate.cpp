#include "runtime/work/gate.hpp"

#include "cl/common/gate.h"
#include "core/error.hpp"
#include "core/os/system.hpp"

namespace kiln::impl {

Gate::Gate(Backend& backend)
    : memory_(backend.AllocateInPlace(sizeof(uint32_t) * kGateCounters * kGateCounterWords)) {}

std::atomic<uint32_t>& Gate::counter(size_t index) const {
  return reinterpret_cast<std::atomic<uint32_t>*>(memory_->in_place)[index * kGateCounterWords];
}

void Gate::RequireEmpty() {
  if (!memory_) return;
  uint32_t any_inside = 0;
  for (size_t i = 0; i < kGateCounters; ++i) any_inside |= counter(i);
  if (any_inside == 0) return;
  for (size_t i = 0; i < kGateCounters; ++i) counter(i) = 0;  // For the next program.
  Fail(KILN_ERROR_DEVICE, "a kernel left out a part of its code, or ran it twice");
}

void Gate::Close() noexcept {
  if (!memory_) return;
  for (size_t i = 0; i < kGateCounters; ++i) {
    for (uint32_t inside = 0; !counter(i).compare_exchange_strong(inside, kGateClosed);
         inside = 0) {
      Nap(1e-4);
    }
  }
}

}  // namespace kiln::impl
