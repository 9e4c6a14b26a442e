#include "runtime/opencl/backend.hpp"

#include "runtime/opencl/opencl.hpp"

namespace kiln::impl {
namespace {

class OpenClBackend final : public Backend {
 public:
  // What the queues of one cl_context share.
  struct Shared {
    const Provider& provider;
    const Cache& cache;
    const Logger& log;
    std::shared_ptr<OpenClHeap> heap;
    std::map<std::pair<const char*, std::string>, cl::Program> programs{};
  };

  OpenClBackend(std::shared_ptr<Shared> shared, cl::CommandQueue queue)
      : shared_(std::move(shared)), commands_(shared_->provider, std::move(queue)) {}

  [[nodiscard]] OpenClHeap& heap() const { return *shared_->heap; }
  [[nodiscard]] void* handle() const override { return commands_.queue()(); }

  [[nodiscard]] std::unique_ptr<Backend> WithAnotherQueue() const override {
    return Translated([&] {
      return std::make_unique<OpenClBackend>(shared_,
                                             cl::CommandQueue(heap().context(), heap().device()));
    });
  }

  std::unique_ptr<Program> Load(const ProgramSpec& spec) override {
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

  std::unique_ptr<DeviceMemory> Allocate(uint64_t size) override {
    return Translated([&] { return heap().Allocate(size); });
  }

  // Among several devices, a driver would move a whole slab to wherever one part of it is used.
  [[nodiscard]] bool ProfitsFromSlabs() const override {
    return shared_->provider.type == KILN_TYPE_GPU &&
           Translated([&] { return heap().context().getInfo<CL_CONTEXT_NUM_DEVICES>() == 1; });
  }

  std::unique_ptr<DeviceMemory> AllocateZeroed(uint64_t size) override {
    std::unique_ptr<DeviceMemory> memory = AllocateInPlace(size);
    if (memory) return memory;
    memory = Allocate(size);
    Fill(*memory, 0, size, 0);
    return memory;
  }

  std::unique_ptr<DeviceMemory> AllocateInPlace(uint64_t size) override {
    return Translated([&] { return heap().AllocateInPlace(size); });
  }

  std::unique_ptr<StagingMemory> AllocateStaging(uint64_t size) override {
    return Translated([&] { return heap().AllocateStaging(size); });
  }

  std::unique_ptr<DeviceMemory> View(std::span<const std::byte> bytes) override {
    return Translated([&] { return heap().View(bytes); });
  }

  std::unique_ptr<DeviceMemory> Borrow(std::span<std::byte> bytes) override {
    return Translated([&] { return heap().Borrow(bytes); });
  }

  void Fill(DeviceMemory& memory, uint64_t offset, uint64_t size, uint8_t value) override {
    Translated([&] { commands_.Fill(BufferOf(memory), offset, size, value); });
  }

  void Write(DeviceMemory& memory, uint64_t offset, std::span<const std::byte> bytes) override {
    Translated([&] {
      commands_.Other().enqueueWriteBuffer(BufferOf(memory), CL_FALSE, offset, bytes.size(),
                                           bytes.data());
    });
  }

  void Read(const DeviceMemory& memory, uint64_t offset, std::span<std::byte> bytes) override {
    Translated([&] { commands_.Read(BufferOf(memory), offset, bytes); });
  }

  void Copy(const DeviceMemory& from, uint64_t from_offset, DeviceMemory& to, uint64_t to_offset,
            uint64_t size) override {
    Translated([&] {
      commands_.Other().enqueueCopyBuffer(BufferOf(from), BufferOf(to), from_offset, to_offset,
                                          size);
    });
  }

  std::unique_ptr<Fence> Mark() override {
    return Translated([&] { return commands_.Mark(); });
  }

  void Follow(const Fence& fence) override {
    Translated([&] { commands_.Follow(fence); });
  }

  void Drain() noexcept override { clFinish(commands_.queue()()); }
  void Abandon() noexcept override { heap().Abandon(); }

 private:
  std::shared_ptr<Shared> shared_;
  Commands commands_;
};

}  // namespace

OpenClHeap& HeapOf(Backend& backend) { return dynamic_cast<OpenClBackend&>(backend).heap(); }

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
