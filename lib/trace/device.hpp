#pragma once

#include "runtime/buffer.hpp"
#include "runtime/shaped.hpp"
#include "trace/layout.hpp"

namespace kiln::trace {

// A checked request. The records and the output are each in a buffer, or else in host memory.
struct Job {
  uint32_t layout_index = 0;
  uint64_t count = 0;
  uint64_t height = 0;
  bool check = false;
  const DeviceMemory* records_memory = nullptr;
  uint64_t records_offset = 0;  // In words, as is the output's.
  const std::byte* records = nullptr;
  const DeviceMemory* output_memory = nullptr;
  uint64_t output_offset = 0;
  uint32_t* output = nullptr;

  [[nodiscard]] const Layout& layout() const { return Layouts()[layout_index]; }
  [[nodiscard]] uint64_t record_bytes() const { return uint64_t{4} * layout().record_words; }
  [[nodiscard]] uint64_t words() const { return height * layout().width; }
  [[nodiscard]] std::span<const std::byte> host_records() const {
    return {records, count * record_bytes()};
  }
};

// A context's trace kernels. Call it within a turn of the context's queue.
class Device {
 public:
  explicit Device(Context& context) : context_(context), queue_(context.queue()) {}

  // Checks only records that are in a buffer.
  void Generate(Job job);

 private:
  const ShapedProgram& shape();
  void Check(const Job& job);
  void Launch(const Job& job);

  Context& context_;
  Queue& queue_;
  std::optional<ShapedProgram> shape_;
  Workspace layouts_, constants_, records_, output_, first_bad_;
  std::array<uint32_t, 48> read_back_{};
};

}  // namespace kiln::trace
