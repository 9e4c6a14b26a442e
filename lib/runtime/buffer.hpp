#pragma once

#include <memory>
#include <string_view>

#include "core/os/system.hpp"
#include "runtime/context.hpp"

namespace kiln {

enum class Access : uint8_t { kRead, kWrite };

// Memory on a provider: the host's pages or a device's buffer.
struct Buffer {
  // Orders places within and across buffers, even where two buffers share memory.
  using Address = std::pair<uintptr_t, uint64_t>;

  [[nodiscard]] Address AddressOf(uint64_t byte) const {
    return {start.first, start.second + byte};
  }

  Context* context = nullptr;
  uint64_t size = 0;
  Address start;
  bool read_only = false;  // For kernels.
  bool host_may_read = true;
  bool host_may_write = true;
  std::unique_ptr<DeviceMemory> on_device;
  std::unique_ptr<Pages> on_host;
};

// `count` elements of `element_bytes` each, from element `offset`, must lie in a buffer of this
// context that allows the access. Null if the range is empty and has no buffer. `name` is the
// argument's, for the message.
std::shared_ptr<Buffer> CheckedRange(const Context& context, const kiln_buffer* buffer,
                                     uint64_t offset, uint64_t count, uint64_t element_bytes,
                                     Access access, std::string_view name);

}  // namespace kiln

// Objects that use the memory share it, so the handle may be destroyed before them.
struct kiln_buffer {
  [[nodiscard]] bool is_on_device() const { return shared->on_device != nullptr; }

  std::shared_ptr<kiln::Buffer> shared;
};
