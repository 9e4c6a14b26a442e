// Contexts, buffers and controls: the classes for kiln.h, opencl.h and cuda.h.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "kiln/handles.hpp"

namespace kiln {

// Lists the devices and drivers that could have been providers, and why they are not.
inline std::vector<kiln_unavailable_info> UnavailableProviders() {
  std::vector entries(kiln_unavailable_count(), Sized<kiln_unavailable_info>());
  for (uint32_t i = 0; i < entries.size(); ++i) Check(kiln_unavailable_get(i, &entries[i]));
  return entries;
}

// Returns the ids that "gpu", "cpu", "all", "host" or a list such as "0,2" stands for.
inline std::vector<uint32_t> SelectProviders(const std::string& names) {
  std::vector<uint32_t> ids(kiln_provider_count());
  uint32_t count = 0;
  Check(kiln_provider_select(names.c_str(), ids.data(), &count));
  ids.resize(count);
  return ids;
}

struct ContextOptions {
  uint64_t memory_limit = 0;
  std::optional<std::string> variant{};
  std::optional<std::string> cache_dir{};
  // It may run on several threads at once, and must not throw.
  std::function<void(int32_t level, std::string_view message)> log{};
};

class Context {
 public:
  // Takes the best GPU, or else the CPU. If that fails, the work goes on with any other provider.
  Context() : Context(std::string()) {}

  // `names` is such as "gpu", "cpu" or "all", as kiln_context_create_by_name explains.
  explicit Context(const std::string& names, ContextOptions options = {})
      : Context(std::move(options),
                [&](const auto& given) { return MakeContextByName(names.c_str(), given); }) {}

  // Works on this provider alone.
  explicit Context(uint32_t provider, ContextOptions options = {})
      : Context(std::move(options),
                [&](const auto& given) { return MakeContext(provider, given); }) {}

  // Works on the host, and loads no driver. AdamW and clipping run on your `threads`, if you give
  // any.
  static Context OnHost(ContextOptions options = {}, kiln_threads_callback threads = nullptr,
                        void* user_data = nullptr) {
    return {std::move(options), [&](const kiln_context_options& given) {
              kiln_context* context = nullptr;
              Check(kiln_context_create_on_host(threads, user_data, &given, &context));
              return UniqueContext(context);
            }};
  }

  // Puts its work into your own in-order OpenCL queue.
  static Context OnQueue(_cl_command_queue* queue, ContextOptions options = {}) {
    return {std::move(options),
            [&](const auto& given) { return MakeContextOnQueue(queue, given); }};
  }

  // Puts its work into your own CUDA stream, which must outlive the context.
  static Context OnStream(CUstream_st* stream, ContextOptions options = {}) {
    return {std::move(options),
            [&](const auto& given) { return MakeContextOnStream(stream, given); }};
  }

  // Returns the provider that the next call will try first.
  [[nodiscard]] uint32_t provider() const {
    uint32_t id = 0;
    Check(kiln_context_get_provider(get(), &id));
    return id;
  }

  // Waits for queued work, and reports its failures.
  void Finish() const { Check(kiln_context_finish(get())); }
  void SelfTest() const { Check(kiln_self_test(get())); }

  // Lent, for your own kernels.
  [[nodiscard]] _cl_command_queue* opencl_queue() const {
    _cl_command_queue* queue = nullptr;
    Check(kiln_context_get_queue(get(), &queue));
    return queue;
  }
  [[nodiscard]] CUstream_st* cuda_stream() const {
    CUstream_st* stream = nullptr;
    Check(kiln_context_get_stream(get(), &stream));
    return stream;
  }

  [[nodiscard]] kiln_context* get() const { return shared_->handle.get(); }

 private:
  struct Shared {
    ContextOptions options;  // The options outlive the handle, which calls their log.
    UniqueContext handle;
  };

  Context(ContextOptions options,
          const std::function<UniqueContext(const kiln_context_options&)>& make)
      : shared_(std::make_shared<Shared>()) {
    shared_->options = std::move(options);
    const ContextOptions& kept = shared_->options;
    auto given = Sized<kiln_context_options>();
    given.memory_limit = kept.memory_limit;
    given.variant = kept.variant ? kept.variant->c_str() : nullptr;
    given.cache_dir = kept.cache_dir ? kept.cache_dir->c_str() : nullptr;
    if (kept.log) {
      given.log_user_data = shared_.get();
      given.log = [](void* self, int32_t level, const char* message) noexcept {
        static_cast<Shared*>(self)->options.log(level, message);
      };
    }
    shared_->handle = make(given);
  }

  std::shared_ptr<Shared> shared_;
};

// Elements on a context's provider. Counts and offsets are in elements.
template <typename T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  // The new elements are zeros.
  Buffer(const Context& context, uint64_t count)
      : Buffer(MakeBuffer(context.get(), Bytes(count)), count) {}
  Buffer(const Context& context, std::span<const T> values) : Buffer(context, values.size()) {
    Write(values);
  }

  // Wraps the first `count` elements of your own OpenCL buffer.
  static Buffer Wrap(const Context& context, _cl_mem* memory, uint64_t count) {
    return {WrapBuffer(context.get(), memory), count};
  }

  // Wraps your own memory without a copy. Kiln shares `owner` until it has finished with the
  // memory. With no owner, destroying the buffer waits for the work on it.
  static Buffer WrapHost(const Context& context, std::span<T> memory,
                         std::shared_ptr<const void> owner = nullptr) {
    return {kiln::WrapHost(context.get(), memory, std::move(owner)), memory.size()};
  }
  static Buffer WrapCuda(const Context& context, T* device_pointer, uint64_t count,
                         std::shared_ptr<const void> owner = nullptr) {
    const std::span memory(device_pointer, count);
    return {kiln::WrapCuda(context.get(), memory, std::move(owner)), count};
  }

  void Write(std::span<const T> values, uint64_t offset = 0) const {
    WriteBuffer(get(), values, Bytes(offset));
  }
  void ReadInto(std::span<T> values, uint64_t offset = 0) const {
    ReadBuffer(get(), values, Bytes(offset));
  }
  [[nodiscard]] std::vector<T> Read() const {
    std::vector<T> values(size_);
    ReadInto(values);
    return values;
  }

  // Lent, for your own kernels.
  [[nodiscard]] _cl_mem* opencl_memory() const {
    _cl_mem* memory = nullptr;
    Check(kiln_buffer_get_mem(get(), &memory));
    return memory;
  }
  [[nodiscard]] T* cuda_pointer() const {
    void* pointer = nullptr;
    Check(kiln_buffer_get_cuda(get(), &pointer));
    return static_cast<T*>(pointer);
  }

  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] kiln_buffer* get() const { return handle_.get(); }
  [[nodiscard]] const std::shared_ptr<kiln_buffer>& handle() const { return handle_; }

 private:
  Buffer(UniqueBuffer handle, uint64_t count) : handle_(std::move(handle)), size_(count) {}

  // The result saturates, so that the library refuses a count that would overflow.
  static uint64_t Bytes(uint64_t count) {
    return count > UINT64_MAX / sizeof(T) ? UINT64_MAX : count * sizeof(T);
  }

  std::shared_ptr<kiln_buffer> handle_;
  uint64_t size_;
};

template <typename T>
Buffer(const Context&, const std::vector<T>&) -> Buffer<T>;

// Steers, from any thread, the calls that it is given to.
class Control {
 public:
  void Cancel() const noexcept { kiln_control_cancel(get()); }
  void Pause() const noexcept { kiln_control_pause(get()); }
  void Resume() const noexcept { kiln_control_resume(get()); }
  void Throttle(uint32_t percent) const { Check(kiln_control_throttle(get(), percent)); }

  [[nodiscard]] kiln_control* get() const noexcept { return handle_.get(); }

 private:
  std::shared_ptr<kiln_control> handle_ = MakeControl();
};

}  // namespace kiln
