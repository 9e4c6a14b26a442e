#include "runtime/queue.hpp"

#include <utility>

#include "core/control.hpp"
#include "core/sizes.hpp"
#include "runtime/context.hpp"

namespace kiln {

Queue::~Queue() { Drain(); }

Backend& Queue::backend() {
  if (!backend_) backend_ = context_.ConnectQueue();
  is_connected_ = true;
  return *backend_;
}

void Queue::RequireUsable() const { context_.RequireUsable(); }

Program& Queue::Load(std::string_view source, const std::string& options) {
  std::unique_ptr<Program>& program = programs_[{source.data(), options}];
  if (!program) program = backend().Load(source, options);
  return *program;
}

void Queue::Launch(Program& program, const std::string& kernel, Grid grid,
                   std::initializer_list<Argument> arguments) {
  if (grid.groups == 0) return;
  program.Launch(kernel, grid, arguments);
  unsubmitted_ = true;
}

void Queue::Upload(DeviceMemory& memory, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  backend().Write(memory, 0, uploads_.emplace_back(bytes.begin(), bytes.end()));
  unsubmitted_ = true;
}

void Queue::Submit() {
  // A caller that never waits must not pile up uploads without bound.
  constexpr size_t kMostInFlight = 256;
  constexpr uint64_t kMostBytesHeld = 512 * kMiB;
  std::unique_ptr<Fence> fence = backend_->Mark();
  in_flight_.push_back({std::move(fence), std::move(uploads_)});
  uploads_.clear();
  unsubmitted_ = false;
  const auto has_room = [&] {
    while (!in_flight_.empty() && in_flight_.front().fence->Reached()) in_flight_.pop_front();
    uint64_t held = 0;
    for (const Submission& submission : in_flight_) {
      for (const std::vector<std::byte>& upload : submission.uploads) held += upload.size();
    }
    return in_flight_.size() <= kMostInFlight && held <= kMostBytesHeld;
  };
  Await([&] { Control().WaitUntil(has_room); });
}

void Queue::Finish() {
  if (!backend_) return;
  Submit();
  Await([&] {
    if (unreported_) std::rethrow_exception(unreported_);
    for (; !in_flight_.empty(); in_flight_.pop_front()) in_flight_.front().fence->Wait();
  });
}

void Queue::Await(const std::function<void()>& wait) {
  try {
    wait();
  } catch (...) {
    Drain();
    unreported_ = nullptr;
    throw;
  }
}

void Queue::Drain() noexcept {
  if (backend_) backend_->Drain();
  try {
    for (const Submission& submission : in_flight_) submission.fence->Reached();
  } catch (...) {
    unreported_ = std::current_exception();
  }
  in_flight_.clear();
  uploads_.clear();
  unsubmitted_ = false;
}

DeviceMemory& Workspace::Reserve(Queue& queue, uint64_t size) {
  if (!memory_ || size > size_) {
    memory_.reset();
    size_ = 0;
    memory_ = queue.backend().AllocateLazily(std::max(size, uint64_t{1}));
    size_ = size;
  }
  return *memory_;
}

DeviceMemory& Workspace::Grow(Queue& queue, uint64_t size) {
  // Drivers allocate at first use, so the failure may have been this memory's size.
  if (std::exchange(failures_seen_, queue.failures()) != queue.failures() && memory_) {
    memory_.reset();
    return Reserve(queue, size);
  }
  const uint64_t roomy = std::min(size + (size / 4), queue.context().largest_buffer());
  return Reserve(queue, size > size_ ? std::max(size, roomy) : size);
}

}  // namespace kiln
