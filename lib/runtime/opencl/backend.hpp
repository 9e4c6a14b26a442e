// What the files of the OpenCL backend share.
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "runtime/backend.hpp"
#include "runtime/devices/provider.hpp"
#include "runtime/opencl/bindings.hpp"
#include "runtime/programs/cache.hpp"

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
  void Follow(const Fence& fence);

 private:
  void FillNearStart(const cl::Buffer& buffer, uint64_t offset, uint64_t size, uint8_t value);

  const Provider& provider_;
  cl::CommandQueue queue_;
  std::vector<cl::Event> unfenced_launches_;
  // The latest command's event, or null. A fence can use it, and spare the driver a marker.
  cl::Event last_;
};

// The kinds of memory in a cl_context. What is here throws cl::Error.

class OpenClHeap;

struct OpenClMemory final : DeviceMemory {
  ~OpenClMemory() override;

  std::shared_ptr<OpenClHeap> heap;
  cl::Buffer buffer;
  bool is_svm = false;
};

inline const cl::Buffer& BufferOf(const DeviceMemory& memory) {
  return static_cast<const OpenClMemory&>(memory).buffer;
}

// Makes memory for one device in one cl_context. All its queues there share it.
class OpenClHeap : public std::enable_shared_from_this<OpenClHeap> {
 public:
  OpenClHeap(const Provider& provider, const cl::CommandQueue& queue)
      : provider_(provider),
        device_(queue.getInfo<CL_QUEUE_DEVICE>()),
        context_(queue.getInfo<CL_QUEUE_CONTEXT>()),
        main_queue_(queue) {}

  [[nodiscard]] const cl::Device& device() const { return device_; }
  [[nodiscard]] const cl::Context& context() const { return context_; }
  // A second queue, for what must not wait behind kernels or the client's work.
  Commands& side();

  std::unique_ptr<OpenClMemory> Allocate(uint64_t size);
  // Zeros in memory of our own, whose address we know. Null where the device would copy it.
  std::unique_ptr<OpenClMemory> AllocateInPlace(uint64_t size);
  std::unique_ptr<StagingMemory> AllocateStaging(uint64_t size);
  // Backend describes these two.
  std::unique_ptr<OpenClMemory> View(std::span<const std::byte> bytes);
  std::unique_ptr<OpenClMemory> Borrow(std::span<std::byte> bytes);
  // Takes any buffer, and finds out where its bytes lie.
  std::unique_ptr<OpenClMemory> Adopt(cl::Buffer buffer);

  void Abandon() { is_abandoned_ = true; }
  [[nodiscard]] bool is_abandoned() const { return is_abandoned_; }

 private:
  std::unique_ptr<OpenClMemory> Opaque(cl::Buffer buffer);
  // The alignment from which the driver works on host memory in place, or 0 if it never does.
  size_t InPlaceAlignment();
  bool WorksInPlaceAt(size_t alignment);

  const Provider& provider_;
  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue main_queue_;
  std::optional<Commands> side_;
  std::optional<size_t> in_place_alignment_;
  std::atomic<bool> is_abandoned_ = false;
};

struct BuildRequest {
  const Provider& provider;
  const cl::Context& context;
  const cl::Device& device;
  const ProgramSpec& spec;
};

// Builds from the cache if it can. A failure is a KILN_ERROR_BUILD with the driver's log.
cl::Program BuildProgram(const BuildRequest& request, const Cache& cache, const Logger& log);

// A built program's kernels, which launch into `commands`.
std::unique_ptr<Program> KernelsOf(cl::Program program, Commands& commands);

// The backend must be OpenCL's.
OpenClHeap& HeapOf(Backend& backend);

}  // namespace kiln::impl
