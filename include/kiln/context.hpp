// Contexts, buffers and controls: the classes for kiln.h, opencl.h and cuda.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "kiln/cuda.h"
#include "kiln/handles.hpp"
#include "kiln/opencl.h"

namespace kiln {

// Lists the providers in order of id.
inline std::vector<kiln_provider_info> Providers() {
  std::vector providers(kiln_provider_count(), Sized<kiln_provider_info>());
  for (uint32_t id = 0; id < providers.size(); ++id) Check(kiln_provider_get(id, &providers[id]));
  return providers;
}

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

// Steers, from any thread, the calls that it is given to.
class Control {
 public:
  void Cancel() const noexcept { kiln_control_cancel(get()); }
  void Pause() const noexcept { kiln_control_pause(get()); }
  void Resume() const noexcept { kiln_control_resume(get()); }
  void Throttle(uint32_t percent) const { Check(kiln_control_throttle(get(), percent)); }

  [[nodiscard]] kiln_control* get() const noexcept { return handle_.get(); }

 private:
  std::shared_ptr<kiln_control> handle_ = detail::Create<UniqueControl>(kiln_control_create);
};

struct ContextOptions {
  uint64_t memory_limit = 0;
  std::optional<std::string> variant{};
  std::optional<std::string> cache_dir{};
  // It may run on several threads at once, and must not throw.
  std::function<void(int32_t level, std::string_view message)> log{};
  // Steers every call that computes on the context.
  std::optional<Control> control{};
};

class Context {
 public:
  // Takes the best GPU, or else the CPU. If that fails, the work goes on with any other provider.
  Context() : Context(std::string()) {}

  // `names` is such as "gpu", "cpu" or "all", as kiln_context_create_by_name explains.
  explicit Context(const std::string& names, ContextOptions options = {})
      : Context(std::move(options), [&](const auto& given) {
          return detail::Create<UniqueContext>(kiln_context_create_by_name, names.c_str(), &given);
        }) {}

  // Works on this provider alone.
  explicit Context(uint32_t provider, ContextOptions options = {})
      : Context(std::move(options), [&](const auto& given) {
          return detail::Create<UniqueContext>(kiln_context_create, provider, &given);
        }) {}

  // Works on the host, and loads no driver. AdamW and clipping run on your `threads`, if you give
  // any.
  static Context OnHost(ContextOptions options = {}, kiln_threads_callback threads = nullptr,
                        void* user_data = nullptr) {
    return {std::move(options), [&](const kiln_context_options& given) {
              return detail::Create<UniqueContext>(kiln_context_create_on_host, threads, user_data,
                                                   &given);
            }};
  }

  // Puts its work into your own in-order OpenCL queue.
  static Context OnQueue(_cl_command_queue* queue, ContextOptions options = {}) {
    return {std::move(options), [&](const auto& given) {
              return detail::Create<UniqueContext>(kiln_context_create_on_queue, queue, &given);
            }};
  }

  // Puts its work into your own CUDA stream, which must outlive the context.
  static Context OnStream(CUstream_st* stream, ContextOptions options = {}) {
    return {std::move(options), [&](const auto& given) {
              return detail::Create<UniqueContext>(kiln_context_create_on_stream, stream, &given);
            }};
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

  // These lend the queue or stream to your own kernels.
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
    given.control = kept.control ? kept.control->get() : nullptr;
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

namespace detail {

// The result saturates, so that the library refuses a count that would overflow.
template <typename T>
uint64_t BytesOf(uint64_t count) {
  return count > UINT64_MAX / sizeof(T) ? UINT64_MAX : count * sizeof(T);
}

}  // namespace detail

// Zeroed elements in host memory, which the context's calls send and receive without a copy.
template <typename T>
class Pinned {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Pinned(const Context& context, uint64_t count)
      : handle_(detail::Create<UniquePinned>(kiln_pinned_create, context.get(),
                                             detail::BytesOf<T>(count))),
        size_(count) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(kiln_pinned_data(get())); }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] T* begin() const { return data(); }
  [[nodiscard]] T* end() const { return data() + size_; }
  [[nodiscard]] kiln_pinned* get() const { return handle_.get(); }

 private:
  std::shared_ptr<kiln_pinned> handle_;
  size_t size_;
};

// Elements on a context's provider. Counts and offsets are in elements.
template <typename T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  // The new elements are zeros.
  Buffer(const Context& context, uint64_t count)
      : Buffer(detail::Create<UniqueBuffer>(kiln_buffer_create, context.get(),
                                            detail::BytesOf<T>(count)),
               count) {}
  Buffer(const Context& context, std::span<const T> values) : Buffer(context, values.size()) {
    Write(values);
  }

  // Wraps the first `count` elements of your own OpenCL buffer.
  static Buffer Wrap(const Context& context, _cl_mem* memory, uint64_t count) {
    return {detail::Create<UniqueBuffer>(kiln_buffer_wrap, context.get(), memory), count};
  }

  // Wraps your own memory without a copy. Kiln shares `owner` until it has finished with the
  // memory. With no owner, destroying the buffer waits for the work on it.
  static Buffer WrapHost(const Context& context, std::span<T> memory,
                         std::shared_ptr<const void> owner = nullptr) {
    return Borrow(kiln_buffer_wrap_host, context, memory, std::move(owner));
  }
  static Buffer WrapCuda(const Context& context, T* device_pointer, uint64_t count,
                         std::shared_ptr<const void> owner = nullptr) {
    return Borrow(kiln_buffer_wrap_cuda, context, std::span(device_pointer, count),
                  std::move(owner));
  }

  void Write(std::span<const T> values, uint64_t offset = 0) const {
    Check(kiln_buffer_write(get(), detail::BytesOf<T>(offset), values.data(), values.size_bytes()));
  }
  void ReadInto(std::span<T> values, uint64_t offset = 0) const {
    Check(kiln_buffer_read(get(), detail::BytesOf<T>(offset), values.data(), values.size_bytes()));
  }
  [[nodiscard]] std::vector<T> Read() const {
    std::vector<T> values(size_);
    ReadInto(values);
    return values;
  }

  // These lend the memory to your own kernels.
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

  // Memory of const elements is wrapped as read-only.
  static Buffer Borrow(decltype(kiln_buffer_wrap_host) wrap, const Context& context,
                       std::span<T> memory, std::shared_ptr<const void> owner) {
    using Owner = std::shared_ptr<const void>;
    auto kept = owner.use_count() != 0 ? std::make_unique<Owner>(std::move(owner)) : nullptr;
    kiln_release_callback release = nullptr;
    if (kept) release = [](void* given) { delete static_cast<Owner*>(given); };
    auto* const start = const_cast<std::remove_const_t<T>*>(memory.data());
    auto handle = detail::Create<UniqueBuffer>(wrap, context.get(), start, memory.size_bytes(),
                                               std::is_const_v<T>, release, kept.get());
    std::ignore = kept.release();  // The callback owns it now.
    return {std::move(handle), memory.size()};
  }

  std::shared_ptr<kiln_buffer> handle_;
  uint64_t size_;
};

template <typename T>
Buffer(const Context&, const std::vector<T>&) -> Buffer<T>;

}  // namespace kiln
