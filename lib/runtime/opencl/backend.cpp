#include "runtime/opencl/backend.hpp"

#include "runtime/opencl/kernels.hpp"
#include "runtime/opencl/opencl.hpp"
#include "runtime/opencl/program.hpp"

namespace kiln::impl {

std::unique_ptr<Backend> OpenClBackend::WithAnotherQueue() const {
  return Translated([&] {
    return std::make_unique<OpenClBackend>(shared_,
                                           cl::CommandQueue(heap().context(), heap().device()));
  });
}

std::unique_ptr<Program> OpenClBackend::Load(const ProgramSpec& spec) {
  return Translated([&] {
    cl::Program& program = shared_->programs[{spec.source.data(), spec.options}];
    if (program() == nullptr) {
      program = BuildProgram({.provider = shared_->provider,
                              .context = heap().context(),
                              .device = heap().device(),
                              .spec = spec},
                             shared_->cache, shared_->log);
    }
    return KernelsOf(program, commands_);
  });
}

std::unique_ptr<DeviceMemory> OpenClBackend::Allocate(uint64_t size) {
  return Translated([&] { return heap().Allocate(size); });
}

std::unique_ptr<DeviceMemory> OpenClBackend::AllocateZeroed(uint64_t size) {
  std::unique_ptr<DeviceMemory> memory = AllocateInPlace(size);
  if (memory) return memory;
  memory = Allocate(size);
  Fill(*memory, 0, size, 0);
  return memory;
}

std::unique_ptr<DeviceMemory> OpenClBackend::AllocateInPlace(uint64_t size) {
  return Translated([&] { return heap().AllocateInPlace(size); });
}

std::unique_ptr<StagingMemory> OpenClBackend::AllocateStaging(uint64_t size) {
  return Translated([&] { return heap().AllocateStaging(size); });
}

std::unique_ptr<DeviceMemory> OpenClBackend::View(std::span<const std::byte> bytes) {
  return Translated([&] { return heap().View(bytes); });
}

std::unique_ptr<DeviceMemory> OpenClBackend::Borrow(std::span<std::byte> bytes) {
  return Translated([&] { return heap().Borrow(bytes); });
}

void OpenClBackend::Fill(DeviceMemory& memory, uint64_t offset, uint64_t size, uint8_t value) {
  Translated([&] { commands_.Fill(BufferOf(memory), offset, size, value); });
}

void OpenClBackend::Write(DeviceMemory& memory, uint64_t offset, std::span<const std::byte> bytes) {
  Translated([&] {
    commands_.Other().enqueueWriteBuffer(BufferOf(memory), CL_FALSE, offset, bytes.size(),
                                         bytes.data());
  });
}

void OpenClBackend::WriteAhead(DeviceMemory& memory, uint64_t offset, StagingMemory& staging,
                               std::span<const std::byte> bytes) {
  Translated([&] {
    const cl::Buffer& twin = dynamic_cast<PinnedStaging&>(staging).twin();
    const auto at = static_cast<size_t>(bytes.data() - staging.bytes().data());
    const cl::CommandQueue& side = heap().side().Other();
    std::vector<cl::Event> landed(1);
    side.enqueueWriteBuffer(twin, CL_FALSE, at, bytes.size(), bytes.data(), nullptr, landed.data());
    side.flush();  // Or the other queue might wait for a command that was never submitted.
    commands_.Other().enqueueCopyBuffer(twin, BufferOf(memory), at, offset, bytes.size(), &landed);
  });
}

void OpenClBackend::Read(const DeviceMemory& memory, uint64_t offset, std::span<std::byte> bytes) {
  Translated([&] { commands_.Read(BufferOf(memory), offset, bytes); });
}

void OpenClBackend::Copy(const DeviceMemory& from, uint64_t from_offset, DeviceMemory& to,
                         uint64_t to_offset, uint64_t size) {
  Translated([&] {
    commands_.Other().enqueueCopyBuffer(BufferOf(from), BufferOf(to), from_offset, to_offset, size);
  });
}

std::unique_ptr<Fence> OpenClBackend::Mark() {
  return Translated([&] { return commands_.Mark(); });
}

std::unique_ptr<Backend> ConnectOpenCl(const Provider& provider, const Cache& cache,
                                       const Logger& log, _cl_command_queue* client_queue) {
  return Translated([&] {
    const cl::Device device(static_cast<cl_device_id>(provider.opencl_device), true);
    // On Intel's CPU runtime a queue does not keep its context valid, so this one must last
    // until the heap has taken it.
    const cl::Context own = client_queue != nullptr ? cl::Context() : cl::Context(device);
    const cl::CommandQueue queue = client_queue != nullptr ? cl::CommandQueue(client_queue, true)
                                                           : cl::CommandQueue(own, device);
    const OpenClBackend::Shared shared{.provider = provider,
                                       .cache = cache,
                                       .log = log,
                                       .heap = std::make_shared<OpenClHeap>(provider, queue)};
    return std::make_unique<OpenClBackend>(std::make_shared<OpenClBackend::Shared>(shared), queue);
  });
}

}  // namespace kiln::impl
