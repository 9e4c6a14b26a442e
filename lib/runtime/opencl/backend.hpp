#pragma once

#include "runtime/opencl/memory.hpp"
#include "runtime/programs/cache.hpp"

namespace kiln::impl {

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
  [[nodiscard]] std::unique_ptr<Backend> WithAnotherQueue() const override;
  std::unique_ptr<Program> Load(const ProgramSpec& spec) override;

  std::unique_ptr<DeviceMemory> Allocate(uint64_t size) override;
  std::unique_ptr<DeviceMemory> AllocateZeroed(uint64_t size) override;
  std::unique_ptr<DeviceMemory> AllocateInPlace(uint64_t size) override;
  std::unique_ptr<StagingMemory> AllocateStaging(uint64_t size) override;
  std::unique_ptr<DeviceMemory> View(std::span<const std::byte> bytes) override;
  std::unique_ptr<DeviceMemory> Borrow(std::span<std::byte> bytes) override;

  void Fill(DeviceMemory& memory, uint64_t offset, uint64_t size, uint8_t value) override;
  void Write(DeviceMemory& memory, uint64_t offset, std::span<const std::byte> bytes) override;
  void WriteAhead(DeviceMemory& memory, uint64_t offset, StagingMemory& staging,
                  std::span<const std::byte> bytes) override;
  void Read(const DeviceMemory& memory, uint64_t offset, std::span<std::byte> bytes) override;
  void Copy(const DeviceMemory& from, uint64_t from_offset, DeviceMemory& to, uint64_t to_offset,
            uint64_t size) override;

  std::unique_ptr<Fence> Mark() override;
  void Drain() noexcept override { clFinish(commands_.queue()()); }
  void Abandon() noexcept override { heap().Abandon(); }

 private:
  std::shared_ptr<Shared> shared_;
  Commands commands_;
};

}  // namespace kiln::impl
