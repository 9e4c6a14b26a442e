#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <typeindex>

#include "core/forks.hpp"
#include "core/log.hpp"
#include "kiln/opencl.h"
#include "runtime/cache.hpp"
#include "runtime/crash_guard.hpp"
#include "runtime/provider.hpp"
#include "runtime/queue.hpp"

namespace kiln {

enum class Api : uint8_t { kOpenCl, kCuda };

// How a family with one kernel of each kind runs.
enum class Target : uint8_t { kHost, kCpu, kGpu };

// One provider with the user's settings, and whatever the families keep between calls.
class Context {
 public:
  Context(uint32_t provider_id, const kiln_context_options& options,
          std::shared_ptr<_cl_command_queue> client_queue = nullptr);

  // The same device, settings and compiled programs, with a queue and states of its own. It must
  // live within one turn of the other's queue.
  struct Beside {
    Context& other;
  };
  explicit Context(Beside beside);

  [[nodiscard]] const Provider& provider() const { return provider_; }
  [[nodiscard]] const Logger& log() const { return log_; }
  [[nodiscard]] const Cache& cache() const { return cache_; }
  [[nodiscard]] CrashGuard& crash_guard() { return crash_guard_; }
  [[nodiscard]] const CrashGuard& crash_guard() const { return crash_guard_; }
  [[nodiscard]] const Variant& variant() const { return variant_; }
  // 0 when the user set none.
  [[nodiscard]] uint64_t memory_limit() const { return memory_limit_; }
  [[nodiscard]] uint64_t largest_buffer() const;

  [[nodiscard]] Queue& queue() { return queue_; }
  // Also for a device whose queue is first needed during exit, when its driver is of no more use.
  [[nodiscard]] bool queues_on_host() const;
  // Fails where only CUDA reaches the device.
  [[nodiscard]] Target target() const;
  // For messages.
  [[nodiscard]] std::string title() const;

  // False in a child of fork, where a call might wait for a thread that only the parent has.
  [[nodiscard]] bool is_usable() const;
  void RequireUsable() const;

  // A new connection, so that a family can start afresh after a fault.
  [[nodiscard]] std::unique_ptr<Backend> Connect(Api api) const;
  // The connection behind queue().
  [[nodiscard]] std::unique_ptr<Backend> ConnectQueue() const;

  // This context's one T, made from the context at first use.
  template <typename T>
  T& State() {
    RequireUsable();
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<void>& state = states_[typeid(T)];
    if (!state) state = std::make_shared<T>(*this);
    return *static_cast<T*>(state.get());
  }

 private:
  ForkWatch forks_;
  const Provider& provider_;
  Logger log_;
  Cache cache_;
  CrashGuard crash_guard_{provider_, cache_, log_};
  Variant variant_;
  uint64_t memory_limit_;
  std::shared_ptr<_cl_command_queue> client_queue_;  // Null unless the client gave one.
  Backend* beside_ = nullptr;
  Queue queue_;  // Outlives the states, which hold its memory.
  std::mutex mutex_;
  std::map<std::type_index, std::shared_ptr<void>> states_;
};

}  // namespace kiln

struct kiln_context : kiln::Context {
  using Context::Context;
};
