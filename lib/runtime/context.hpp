#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <typeindex>

#include "core/forks.hpp"
#include "core/log.hpp"
#include "core/parallel.hpp"
#include "runtime/devices/provider.hpp"
#include "runtime/faults/health.hpp"
#include "runtime/programs/cache.hpp"
#include "runtime/programs/crash_guard.hpp"
#include "runtime/work/queue.hpp"

namespace kiln::impl {

// One provider with the user's settings, and whatever the families keep between calls. The client's
// handle, and every handle made from it, shares ownership.
class Context : public std::enable_shared_from_this<Context> {
 public:
  Context(const Provider& provider, const kiln_context_options& options,
          std::optional<ClientQueue> client_queue = std::nullopt);

  // A probe checks another context's programs. It shares that one's device, settings and compiled
  // programs, and has a queue and states of its own. It lives only while that one's queue is
  // locked.
  struct Probe {
    Context& other;
  };
  explicit Context(Probe probe);
  [[nodiscard]] bool is_probe() const { return is_probe_; }

  [[nodiscard]] const Provider& provider() const { return provider_; }
  [[nodiscard]] const Logger& log() const { return log_; }
  [[nodiscard]] const Cache& cache() const { return cache_; }
  [[nodiscard]] CrashGuard& crash_guard() const { return crash_guard_; }
  [[nodiscard]] Health& health() const { return health_; }
  // The control of every call on this context. It obeys the one in the client's options.
  [[nodiscard]] const Control& control() const { return control_; }
  [[nodiscard]] const Variant& variant() const { return variant_; }
  // The limit is 0 when the user set none.
  [[nodiscard]] uint64_t memory_limit() const { return memory_limit_; }
  [[nodiscard]] uint64_t largest_buffer() const;
  void RequireFitsInBuffer(uint64_t size) const;

  // The client's pool of threads, if it has lent one.
  [[nodiscard]] const Threads& threads() const { return threads_; }
  void BorrowThreads(const Threads& threads) { threads_ = threads; }

  [[nodiscard]] Queue& queue() { return queue_; }
  [[nodiscard]] std::shared_ptr<Fence> ClientsWork() const { return queue_.ClientsWork(); }
  // The API behind queue(). Labels have connections of their own, which may use the other API.
  [[nodiscard]] Api api() const { return api_; }
  // Fails unless queue() is a device's, through this API.
  void RequireApi(Api api) const;
  // The driver's name for queue(), in which the client may queue work from now on.
  void* LendQueue(Api api);
  // True for the host, and for a device whose queue is first needed during exit, when its driver is
  // of no more use.
  [[nodiscard]] bool queues_on_host() const;
  [[nodiscard]] std::string title() const { return provider_.title(); }

  // False in a child of fork, where a call might wait for a thread that only the parent has.
  [[nodiscard]] bool is_usable() const;
  void RequireUsable() const;

  // A new connection, so that a family can start afresh after a fault.
  [[nodiscard]] std::unique_ptr<Backend> Connect(Api api) const;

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
  // The connection behind queue().
  [[nodiscard]] std::unique_ptr<Backend> ConnectQueue() const;

  ForkWatch forks_;
  const Provider& provider_;
  Logger log_;
  Cache cache_;
  mutable CrashGuard crash_guard_{provider_, cache_, log_};
  mutable Health health_{title()};
  std::shared_ptr<const Control> clients_control_;
  Control control_{clients_control_.get()};
  Variant variant_;
  uint64_t memory_limit_;
  std::optional<ClientQueue> client_queue_;
  Threads threads_;
  Api api_;
  bool is_probe_ = false;
  mutable Queue queue_;  // Outlives the states, which hold its memory.
  std::mutex mutex_;
  std::map<std::type_index, std::shared_ptr<void>> states_;
};

// Deletes a handle that has a context(), except after a fork, when that might wait for ever.
template <typename Handle>
void Destroy(Handle* handle) {
  if (handle != nullptr && handle->context().is_usable()) delete handle;
}

}  // namespace kiln::impl
