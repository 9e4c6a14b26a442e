#pragma once

#include "runtime/work/workspace.hpp"
#include "trace/family.hpp"
#include "trace/samples.hpp"

namespace kiln::impl::trace::global {

// A context's kernels for the Global chip. Call it with the queue's lock.
class Device {
 public:
  explicit Device(Context& context) : context_(context), queue_(context.queue()) {}

  const LoadedProgram& kernels() { return ProgramOf(context_, kFamily); }

  // All views of `request` name device memory, and its height is not 0.
  void Launch(const Request& request, const DeviceMemory& layouts, const Samples& samples);

 private:
  // Launches a kernel in which every work-group signs once. Grid explains `core_seconds`.
  void Run(const char* kernel, uint64_t groups, double core_seconds,
           std::initializer_list<Argument> arguments, uint32_t other_signatures = 0);

  Context& context_;
  Queue& queue_;
  Workspace tables_, work_;
};

}  // namespace kiln::impl::trace::global
