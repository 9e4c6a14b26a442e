#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "runtime/backend.hpp"

namespace kiln {

class Context;

// The in-order queue that a context's buffers, and the kernels that work on them, share.
class Queue {
 public:
  explicit Queue(const Context& context) : context_(context) {}
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  // Runs `work` while no other thread does, and then submits what it queued. The other methods are
  // for use inside `work`.
  void TakeTurn(const auto& work) {
    RequireUsable();
    const std::scoped_lock lock(mutex_);
    DrainOnFailure([&] {
      work();
      if (unsubmitted_) Submit();
    });
  }

  // If `work` throws, this waits, so that no transfer outlives the caller's memory.
  auto DrainOnFailure(const auto& work) {
    try {
      return work();
    } catch (...) {
      Drain();
      ++failures_;
      throw;
    }
  }

  [[nodiscard]] uint64_t failures() const { return failures_; }
  [[nodiscard]] const Context& context() const { return context_; }

  // Connects at first use. The host has none.
  Backend& backend();
  [[nodiscard]] bool is_connected() const { return is_connected_; }

  // Built once. `source` is an embedded OpenCL program.
  Program& Load(std::string_view source, const std::string& options);

  void Launch(Program& program, const std::string& kernel, Grid grid,
              std::initializer_list<Argument> arguments);

  // Keeps a copy of `bytes`, so the caller need not wait.
  void Upload(DeviceMemory& memory, std::span<const std::byte> bytes);

  // Waits for everything queued, and throws if any of it failed.
  void Finish();

 private:
  struct Submission {
    std::unique_ptr<Fence> fence;
    std::vector<std::vector<std::byte>> uploads;
  };

  void RequireUsable() const;
  void Submit();
  void Drain() noexcept;
  // Runs `wait`, whose failure counts as reported.
  void Await(const std::function<void()>& wait);

  const Context& context_;
  std::mutex mutex_;
  std::unique_ptr<Backend> backend_;
  std::atomic<bool> is_connected_ = false;  // Read outside turns too.
  std::map<std::pair<const char*, std::string>, std::unique_ptr<Program>> programs_;
  bool unsubmitted_ = false;
  uint64_t failures_ = 0;
  std::vector<std::vector<std::byte>> uploads_;
  std::deque<Submission> in_flight_;
  std::exception_ptr unreported_;  // A failure of queued work that Drain came upon.
};

// Device memory that calls reuse. Its contents are lost when it grows.
class Workspace {
 public:
  DeviceMemory& Reserve(Queue& queue, uint64_t size);
  // With headroom, for sizes that change from call to call.
  DeviceMemory& Grow(Queue& queue, uint64_t size);

  template <typename T>
  DeviceMemory& Upload(Queue& queue, std::span<const T> values) {
    DeviceMemory& memory = Reserve(queue, values.size_bytes());
    queue.Upload(memory, std::as_bytes(values));
    return memory;
  }

  [[nodiscard]] DeviceMemory* get() const { return memory_.get(); }

 private:
  std::unique_ptr<DeviceMemory> memory_;
  uint64_t size_ = 0;
  uint64_t failures_seen_ = 0;
};

}  // namespace kiln
