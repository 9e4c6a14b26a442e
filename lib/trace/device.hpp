#pragma once

#include <array>
#include <random>

#include "runtime/family.hpp"
#include "runtime/workspace.hpp"
#include "trace/arguments.hpp"

namespace kiln::trace {

// A context's trace kernels. Call it with the queue's lock.
class Device {
 public:
  explicit Device(Context& context);

  // Checks only records that are in a buffer.
  void Generate(const Request& request);

 private:
  const LoadedProgram& kernels();
  const DeviceMemory* layouts() { return &layouts_.Keep(queue_, Layouts()); }
  void Check(const Request& request);
  // The views of `on_device` name device memory, and those of `request` may name the host's.
  void Launch(const Request& request, const Request& on_device);

  Context& context_;
  Queue& queue_;
  std::optional<LoadedProgram> kernels_;
  Workspace layouts_, constants_, records_, output_, first_bad_;
  std::array<uint32_t, kMaxRecordWords> read_back_{};
  std::mt19937_64 random_;
};

}  // namespace kiln::trace
