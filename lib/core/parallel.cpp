#include "core/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "core/float_modes.hpp"
#include "core/os/system.hpp"
#include "core/sizes.hpp"

namespace kiln::impl {
namespace {

class Pool {
 public:
  void Post(std::function<void()> task) {
    const std::scoped_lock lock(mutex_);
    if (idle_ <= tasks_.size() && threads_ < ProcessorCount()) StartThread();
    tasks_.push_back(std::move(task));
    has_task_.notify_one();
  }

 private:
  void StartThread() {
    try {
      std::thread([this] { Serve(); }).detach();
      ++threads_;
    } catch (const std::system_error&) {
      if (threads_ == 0) throw;
    }
  }

  // An idle thread ends, so that one call does not leave threads in its process for good.
  void Serve() {
    constexpr std::chrono::seconds kLongestIdle(5);
    std::unique_lock lock(mutex_);
    while (true) {
      ++idle_;
      const bool has_task = has_task_.wait_for(lock, kLongestIdle, [&] { return !tasks_.empty(); });
      --idle_;
      if (!has_task) break;
      std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      std::exchange(task, nullptr)();
      lock.lock();
    }
    --threads_;
  }

  std::mutex mutex_;
  std::condition_variable has_task_;
  std::deque<std::function<void()>> tasks_;
  size_t threads_ = 0;
  size_t idle_ = 0;
};

// It is never destroyed, since it serves during exit too. A child of fork has none of its threads,
// and may find its mutex locked, so the child gets a new one.
Pool& ThePool() {
  static Pool* pool = [] {
    OnFork(nullptr, [] { std::construct_at(pool); });
    return new Pool;
  }();
  return *pool;
}

// The pool is made at load time, so that no thread can fork while it is half made.
[[gnu::constructor]] void MakeThePool() { ThePool(); }

// The indexes of a loop, which any number of threads take in turns.
struct Turns {
  void Take() {
    const DefaultFloatModes modes;
    for (uint64_t first = 0; (first = next.fetch_add(grain)) < count;) {
      for (uint64_t i = first; i < std::min(count, first + grain); ++i) work(i);
    }
  }

  uint64_t count;
  uint64_t grain;
  const std::function<void(uint64_t)>& work;
  std::atomic<uint64_t> next = 0;
};

}  // namespace

// A helper may come to this long after the loop has ended, and then finds no index left.
struct BackgroundLoop::State {
  State(uint64_t count, uint64_t grain, std::function<void(uint64_t)> given)
      : work(std::move(given)), turns{.count = count, .grain = grain, .work = work} {}

  void Join() {
    std::unique_lock lock(mutex);
    ++inside;
    lock.unlock();
    try {
      turns.Take();
      lock.lock();
    } catch (...) {
      lock.lock();
      if (!failure) failure = std::current_exception();
    }
    --inside;
    has_left.notify_one();
  }

  std::exception_ptr End() {
    turns.next = turns.count;
    std::unique_lock lock(mutex);
    has_left.wait(lock, [&] { return inside == 0; });
    return std::exchange(failure, nullptr);
  }

  std::function<void(uint64_t)> work;
  Turns turns;
  std::mutex mutex;
  std::condition_variable has_left;
  uint64_t inside = 0;
  std::exception_ptr failure;
};

BackgroundLoop::BackgroundLoop(uint64_t count, uint64_t grain, std::function<void(uint64_t)> work)
    : state_(std::make_shared<State>(count, grain, std::move(work))) {
  const uint64_t shares = count / grain;
  const uint64_t threads = shares > 1 ? std::min<uint64_t>(shares, ProcessorCount()) : 1;
  try {
    for (uint64_t i = 1; i < threads; ++i) RunOnPool([state = state_] { state->Join(); });
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): Finish does the rest.
  }
}

BackgroundLoop::~BackgroundLoop() { state_->End(); }

void BackgroundLoop::Finish() {
  state_->Join();
  if (const std::exception_ptr failure = state_->End()) std::rethrow_exception(failure);
}

void RunOnPool(std::function<void()> task) { ThePool().Post(std::move(task)); }

void ParallelFor(uint64_t count, uint64_t grain, const std::function<void(uint64_t)>& work,
                 const Threads& lent) {
  Turns turns{.count = count, .grain = grain, .work = work};
  if (count / grain <= 1) {
    turns.Take();
  } else if (lent.run != nullptr) {
    lent.run(lent.user_data, [](void* given) { static_cast<Turns*>(given)->Take(); }, &turns);
  } else {
    BackgroundLoop(count, grain, work).Finish();
  }
}

BackgroundLoop StartCopy(std::span<const std::byte> from, std::byte* to) {
  // Smaller parts would take a core less time than waking it does.
  static constexpr uint64_t kPart = 512 * kKiB;
  return {DivideUp(from.size(), kPart), 1, [from, to](uint64_t part) {
            const uint64_t start = part * kPart;
            std::memcpy(to + start, &from[start], std::min(kPart, from.size() - start));
          }};
}

}  // namespace kiln::impl
