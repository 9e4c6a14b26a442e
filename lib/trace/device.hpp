#pragma once

#include <array>
#include <random>

#include "runtime/work/workspace.hpp"
#include "trace/family.hpp"
#include "trace/global/device.hpp"

namespace kiln::impl::trace {

// A context's trace kernels. Call it with the queue's lock.
class Device {
 public:
  explicit Device(Context& context);

  // It checks only records that are in a buffer. The caller checks those in host memory.
  void Generate(const Request& request);

 private:
  const LoadedProgram& kernels() { return ProgramOf(context_, kFamily); }
  const DeviceMemory* layouts() { return &layouts_.Keep(queue_, Layouts()); }
  void Check(const Request& request);
  // The same request, with a place on the device for all that is in the host's memory.
  Request Staged(const Request& request);
  void Launch(const Request& on_device, const Samples& samples);

  Context& context_;
  Queue& queue_;
  global::Device global_;
  Workspace layouts_, constants_, records_, output_, summary_, first_bad_;
  std::array<uint32_t, kMaxRecordWords> read_back_{};
  std::mt19937_64 random_;
};

}  // namespace kiln::impl::trace
