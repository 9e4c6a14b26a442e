#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/context.hpp"

namespace kiln::impl {

// On an OpenCL GPU, a kernel reaches only the few allocations that are its arguments. So a
// context's buffers are parts of large allocations, and one launch can serve hundreds of them.
//
// A slab is freed with its last part. Call this with the queue's lock.
class Slabs {
 public:
  explicit Slabs(Context& context) : context_(context) {}

  struct Part {
    std::shared_ptr<DeviceMemory> slab;
    uint64_t offset;
    // The bytes are reused once this is gone. Any thread may let go of it, and no driver is called.
    std::shared_ptr<const void> lease;
  };
  // Returns zeroed memory, or nothing if a buffer of this size is better off alone.
  std::optional<Part> Take(uint64_t size);

 private:
  class Slab;

  [[nodiscard]] uint64_t LargestSlab() const;
  std::optional<Part> TakeFromNewSlab(uint64_t size);

  Context& context_;
  std::vector<std::shared_ptr<Slab>> slabs_;
};

}  // namespace kiln::impl
