#pragma once

#include <vector>

#include "runtime/backend.hpp"
#include "runtime/devices/provider.hpp"
#include "runtime/opencl/bindings.hpp"

namespace kiln::impl {

// An in-order queue, with the events that its next fence needs. It throws cl::Error.
class Commands {
 public:
  Commands(const Provider& provider, cl::CommandQueue queue)
      : provider_(provider), queue_(std::move(queue)) {}

  [[nodiscard]] const cl::CommandQueue& queue() const { return queue_; }
  // Returns the queue, for a command that has no method here.
  const cl::CommandQueue& Other();

  void Launch(const cl::Kernel& kernel, Grid grid);
  void Fill(const cl::Buffer& buffer, uint64_t offset, uint64_t size, uint8_t value);
  void Read(const cl::Buffer& buffer, uint64_t offset, std::span<std::byte> bytes);

  std::unique_ptr<Fence> Mark();

 private:
  const Provider& provider_;
  cl::CommandQueue queue_;
  std::vector<cl::Event> unfenced_launches_;
  // The latest command's event, or null. A fence can use it, and spare the driver a marker.
  cl::Event last_;
};

}  // namespace kiln::impl
