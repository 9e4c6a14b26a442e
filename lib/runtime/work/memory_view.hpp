// The memory that a call's arguments name: in the host's memory, or in a buffer.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/work/buffer.hpp"

namespace kiln::impl {

enum class Access : uint8_t { kRead, kWrite };

// A checked range of bytes. Unless it is empty, it has either `host` or `device`.
struct MemoryView {
  // A view of memory that the library owns, and so need not check.
  static MemoryView Of(void* pointer, uint64_t bytes);
  static MemoryView Of(std::string_view text) {
    return Of(const_cast<char*>(text.data()), text.size());
  }

  // It is empty for a device's memory.
  [[nodiscard]] std::span<std::byte> host_bytes() const {
    return {host, host != nullptr ? size : 0};
  }

  std::byte* host = nullptr;  // The first byte. A buffer on the host provider has it too.
  const DeviceMemory* device = nullptr;
  uint64_t offset = 0;  // In bytes, within `device`.
  uint64_t size = 0;
  Address start{};
  std::shared_ptr<Buffer> buffer{};  // Keeps the memory alive.
};

// What the client passed. It may give a pointer or a buffer, but not both.
struct MemoryArgument {
  std::string_view name;     // What messages call it.
  std::string_view field{};  // The name of the struct's pointer, such as "batch.haystack".
  const void* pointer = nullptr;
  const kiln_buffer* buffer = nullptr;
  uint64_t offset = 0;  // In elements, within the buffer.
  uint64_t count = 0;
  uint64_t element_bytes = 1;
  uint64_t alignment = element_bytes;  // The buffer must start at a multiple of this.
  Access access = Access::kRead;
};

// The range must lie in a buffer of this context that allows the access. An empty one needs none.
MemoryView ViewOfBuffer(const Context& context, const MemoryArgument& argument);

// The same check, for a struct with the three fields NAME, NAME_buffer and NAME_offset.
MemoryView ViewOfPointerOrBuffer(const Context& context, const MemoryArgument& argument);

// Collects the views of one call, of which no two may overlap.
class OverlapCheck {
 public:
  void Add(const MemoryView& view, std::string name);
  // Fails with the names of two views that overlap.
  void Require();
  // Fails if this further view overlaps any of them. Call Require first.
  void RequireApart(const MemoryView& view, std::string_view name) const;

 private:
  struct Extent {
    Address begin;
    Address end;
    size_t name;  // An index into `names_`.
  };

  std::vector<Extent> extents_;
  std::vector<std::string> names_;
};

}  // namespace kiln::impl
