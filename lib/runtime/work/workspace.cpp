#include "runtime/work/workspace.hpp"

#include <algorithm>

#include "runtime/context.hpp"

namespace kiln::impl {

DeviceMemory& Workspace::Reserve(Queue& queue, uint64_t size, Placement placement) {
  if (!memory_ || size > size_) {
    memory_.reset();
    size_ = 0;
    const uint64_t bytes = std::max(size, uint64_t{1});
    if (placement == Placement::kInPlace) memory_ = queue.backend().AllocateInPlace(bytes);
    if (!memory_) memory_ = queue.backend().Allocate(bytes);
    size_ = size;
  }
  return *memory_;
}

DeviceMemory& Workspace::Grow(Queue& queue, uint64_t size, Placement placement) {
  const bool follows_failure = failures_seen_ != queue.failures();
  failures_seen_ = queue.failures();
  // Drivers allocate at first use, so the failure may have been this memory's size.
  if (follows_failure && memory_) {
    memory_.reset();
    return Reserve(queue, size, placement);
  }
  const uint64_t roomy = std::min(size + (size / 4), queue.context().largest_buffer());
  return Reserve(queue, size > size_ ? std::max(size, roomy) : size, placement);
}

}  // namespace kiln::impl
