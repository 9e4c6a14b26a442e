#include <array>
#include <mutex>
#include <optional>
#include <vector>

#include "core/error.hpp"
#include "runtime/cuda/connection.hpp"
#include "runtime/cuda/cuda.hpp"

namespace kiln::impl {
namespace {

class Stream {
 public:
  // A stream of our own does not synchronise with the default stream.
  explicit Stream(const std::shared_ptr<Connection>& c)
      : c_(c),
        handle_(c, c->cuda.cuStreamDestroy, "create a stream", c->cuda.cuStreamCreate,
                unsigned{CU_STREAM_NON_BLOCKING}) {}
  Stream(std::shared_ptr<Connection> c, CUstream clients) : c_(std::move(c)), handle_(clients) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { FreePending(); }

  [[nodiscard]] CUstream get() const { return handle_.get(); }

  [[nodiscard]] bool is_captured() const {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUresult result = c_->Try(c_->cuda.cuStreamIsCapturing, get(), &status);
    return result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT || status != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  // Frees in the stream's order. During a capture that is not allowed, so a later free does it.
  CUresult Free(CUdeviceptr address) {
    const std::scoped_lock lock(mutex_);
    pending_frees_.push_back(address);
    FreePending();
    return CUDA_SUCCESS;
  }

 private:
  void FreePending() {
    if (pending_frees_.empty() || is_captured()) return;
    for (const CUdeviceptr address : pending_frees_)
      c_->Try(c_->cuda.cuMemFreeAsync, address, get());
    pending_frees_.clear();
  }

  std::shared_ptr<Connection> c_;
  Owned<CUstream> handle_;
  std::mutex mutex_;  // Buffers are destroyed on any thread.
  std::vector<CUdeviceptr> pending_frees_;
};

CUdeviceptr AddressOf(const DeviceMemory* memory) {
  return memory != nullptr ? memory->start.byte : 0;
}

struct CudaMemory final : DeviceMemory {
  CudaMemory(const std::shared_ptr<Connection>& c, uint64_t size)
      : address(c, c->cuda.cuMemFree, "allocate", c->cuda.cuMemAlloc, size) {
    start.byte = address.get();
  }
  // This memory comes and goes in the stream's order, because cuMemFree would wait for every stream
  // of the client's.
  CudaMemory(const std::shared_ptr<Connection>& c, uint64_t size,
             const std::shared_ptr<Stream>& stream)
      : address(
            c, [stream](CUdeviceptr at) { return stream->Free(at); }, "allocate",
            c->cuda.cuMemAllocAsync, size, stream->get()) {
    start.byte = address.get();
  }

  Owned<CUdeviceptr> address;
};

class CudaStaging final : public StagingMemory {
 public:
  CudaStaging(const std::shared_ptr<Connection>& c, uint64_t size)
      : data_(c, c->cuda.cuMemFreeHost, "pin host memory", c->cuda.cuMemAllocHost, size),
        size_(size) {}

  [[nodiscard]] std::span<std::byte> bytes() const override {
    return {static_cast<std::byte*>(data_.get()), size_};
  }

 private:
  Owned<void*> data_;
  uint64_t size_;
};

class CudaFence final : public Fence {
 public:
  CudaFence(const std::shared_ptr<Connection>& c, CUstream stream)
      : c_(*c),
        event_(c, c->cuda.cuEventDestroy, "create an event", c->cuda.cuEventCreate,
               unsigned{CU_EVENT_DISABLE_TIMING}) {
    c_.Call("record an event", c_.cuda.cuEventRecord, event_.get(), stream);
  }

  bool Reached() override {
    const CUresult result = c_.Try(c_.cuda.cuEventQuery, event_.get());
    if (result == CUDA_ERROR_NOT_READY) return false;
    c_.cuda.Check(result, "run queued work");
    // It returns at once, but only now does the device's pool give freed memory back.
    c_.Try(c_.cuda.cuEventSynchronize, event_.get());
    return true;
  }

  [[nodiscard]] CUevent event() const { return event_.get(); }

 private:
  const Connection& c_;
  Owned<CUevent> event_;
};

class CudaProgram final : public Program {
 public:
  CudaProgram(const Connection& c, CUstream stream, CUmodule module)
      : c_(c), stream_(stream), module_(module) {}

  void Launch(const std::string& kernel, Grid grid, std::span<const Argument> arguments,
              std::span<const DeviceMemory* const> /*addressed*/) override {
    CUfunction& function = functions_[kernel];
    if (function == nullptr) {
      c_.Call("find a kernel", c_.cuda.cuModuleGetFunction, &function, module_, kernel.c_str());
    }
    // On a little-endian host, a 64-bit slot also serves a 32-bit parameter.
    std::vector<uint64_t> values(arguments.size());
    std::vector<void*> pointers(arguments.size());
    for (size_t i = 0; i < arguments.size(); ++i) {
      values[i] = std::visit([](auto value) { return Widen(value); }, arguments[i]);
      pointers[i] = &values[i];
    }
    c_.Call("launch a kernel", c_.cuda.cuLaunchKernel, function, static_cast<unsigned>(grid.groups),
            1U, 1U, grid.group_size, 1U, 1U, grid.shared_bytes, stream_, pointers.data(), nullptr);
  }

 private:
  static uint64_t Widen(uint64_t value) { return value; }
  static uint64_t Widen(const DeviceMemory* memory) { return AddressOf(memory); }

  const Connection& c_;
  CUstream stream_;
  CUmodule module_;
  std::map<std::string, CUfunction> functions_;
};

class CudaBackend final : public Backend {
 public:
  using Modules = std::map<const char*, Owned<CUmodule>>;

  CudaBackend(std::shared_ptr<Connection> c, std::shared_ptr<Stream> stream, CudaMemoryUse use,
              std::shared_ptr<Modules> modules = std::make_shared<Modules>())
      : c_(std::move(c)), stream_(std::move(stream)), use_(use), modules_(std::move(modules)) {
    int has_pools = 0;
    cuda().cuDeviceGetAttribute(&has_pools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED,
                                c_->device());
    if (has_pools == 0) use_ = CudaMemoryUse::kLasting;
  }

  [[nodiscard]] const Connection& connection() const { return *c_; }

  [[nodiscard]] void* handle() const override { return stream(); }

  [[nodiscard]] std::unique_ptr<Backend> WithAnotherQueue() const override {
    return std::make_unique<CudaBackend>(c_, std::make_shared<Stream>(c_), use_, modules_);
  }

  // A graph would replay uploads from memory that has been reused, and old tickets.
  void RequireRunning() const override {
    if (stream_->is_captured()) {
      Fail(KILN_ERROR_INVALID_ARGUMENT,
           "the stream is being captured, and Kiln's work cannot be part of a CUDA graph");
    }
  }

  std::unique_ptr<Program> Load(const ProgramSpec& spec) override {
    const auto loaded = modules_->try_emplace(spec.source.data(), c_, cuda().cuModuleUnload,
                                              "load the kernels", cuda().cuModuleLoadData,
                                              static_cast<const void*>(spec.source.data()));
    return std::make_unique<CudaProgram>(*c_, stream(), loaded.first->second.get());
  }

  std::unique_ptr<DeviceMemory> Allocate(uint64_t size) override {
    if (use_ == CudaMemoryUse::kLasting) return std::make_unique<CudaMemory>(c_, size);
    return std::make_unique<CudaMemory>(c_, size, stream_);
  }

  std::unique_ptr<DeviceMemory> AllocateZeroed(uint64_t size) override {
    std::unique_ptr<DeviceMemory> memory = Allocate(size);
    Fill(*memory, 0, size, 0);
    return memory;
  }

  std::unique_ptr<StagingMemory> AllocateStaging(uint64_t size) override {
    return std::make_unique<CudaStaging>(c_, size);
  }

  // The driver refuses a copy that spans two pinned allocations.
  [[nodiscard]] bool IsPinned(std::span<const std::byte> bytes) const override {
    const std::optional<uint64_t> first = PinnedAllocationOf(bytes.front());
    return first && first == PinnedAllocationOf(bytes.back());
  }

  void Fill(DeviceMemory& memory, uint64_t offset, uint64_t size, uint8_t value) override {
    c_->Call("fill memory", cuda().cuMemsetD8Async, AddressOf(&memory) + offset, value, size,
             stream());
  }

  void Write(DeviceMemory& memory, uint64_t offset, std::span<const std::byte> bytes) override {
    c_->Call("write to the device", cuda().cuMemcpyHtoDAsync, AddressOf(&memory) + offset,
             bytes.data(), bytes.size(), stream());
  }

  void Read(const DeviceMemory& memory, uint64_t offset, std::span<std::byte> bytes) override {
    c_->Call("read from the device", cuda().cuMemcpyDtoHAsync, bytes.data(),
             AddressOf(&memory) + offset, bytes.size(), stream());
  }

  void Copy(const DeviceMemory& from, uint64_t from_offset, DeviceMemory& to, uint64_t to_offset,
            uint64_t size) override {
    c_->Call("copy on the device", cuda().cuMemcpyDtoDAsync, AddressOf(&to) + to_offset,
             AddressOf(&from) + from_offset, size, stream());
  }

  std::unique_ptr<Fence> Mark() override { return std::make_unique<CudaFence>(c_, stream()); }

  void Follow(const Fence& fence) override {
    c_->Call("order two streams", cuda().cuStreamWaitEvent, stream(),
             dynamic_cast<const CudaFence&>(fence).event(), 0U);
  }

  void Drain() noexcept override {
    if (!c_->is_abandoned()) c_->Try(cuda().cuStreamSynchronize, stream());
  }
  void Abandon() noexcept override { c_->Abandon(); }

 private:
  [[nodiscard]] const CudaDriver& cuda() const { return c_->cuda; }
  [[nodiscard]] CUstream stream() const { return stream_->get(); }

  // The query for a single attribute fails on ordinary memory, which compute-sanitizer reports.
  [[nodiscard]] std::optional<uint64_t> PinnedAllocationOf(const std::byte& byte) const {
    unsigned type = 0;
    uint64_t id = 0;
    std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_BUFFER_ID};
    std::array<void*, 2> answers{&type, &id};
    c_->Try(cuda().cuPointerGetAttributes, 2U, names.data(), answers.data(),
            Address::Of(&byte).byte);
    return type == CU_MEMORYTYPE_HOST ? std::optional(id) : std::nullopt;
  }

  std::shared_ptr<Connection> c_;
  std::shared_ptr<Stream> stream_;
  CudaMemoryUse use_;
  std::shared_ptr<Modules> modules_;
};

}  // namespace

std::unique_ptr<Backend> ConnectCuda(const Provider& provider, CudaMemoryUse use) {
  if (!provider.cuda_device) Fail(KILN_ERROR_INTERNAL, "CUDA does not reach this provider");
  const auto connection = std::make_shared<Connection>(CUdevice{*provider.cuda_device});
  return std::make_unique<CudaBackend>(connection, std::make_shared<Stream>(connection), use);
}

std::unique_ptr<Backend> ConnectCudaOn(const std::shared_ptr<Connection>& connection,
                                       CUstream stream) {
  return std::make_unique<CudaBackend>(connection, std::make_shared<Stream>(connection, stream),
                                       CudaMemoryUse::kChanging);
}

const Connection& ConnectionOf(const Backend& backend) {
  return dynamic_cast<const CudaBackend&>(backend).connection();
}

}  // namespace kiln::impl
