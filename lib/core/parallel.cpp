#include "core/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "core/float_modes.hpp"
#include "core/os/system.hpp"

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

// The caller works too, and waits only for helpers that have joined in. So loops may nest, and a
// pool that is busy or cannot start a thread costs only speed.
void RunWithHelpers(const std::function<void()>& work, uint64_t helpers) {
  struct Loop {
    std::mutex mutex;
    std::condition_variable has_left;
    uint64_t inside = 0;
    bool is_over = false;
    std::exception_ptr failure;
  };
  const auto loop = std::make_shared<Loop>();
  const auto join = [loop, &work] {
    std::unique_lock lock(loop->mutex);
    if (loop->is_over) return;
    ++loop->inside;
    lock.unlock();
    try {
      work();
      lock.lock();
    } catch (...) {
      lock.lock();
      if (!loop->failure) loop->failure = std::current_exception();
    }
    --loop->inside;
    loop->has_left.notify_one();
  };
  try {
    for (uint64_t i = 0; i < helpers; ++i) RunOnPool(join);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): this thread does the rest.
  }
  join();
  std::unique_lock lock(loop->mutex);
  loop->is_over = true;
  loop->has_left.wait(lock, [&] { return loop->inside == 0; });
  if (loop->failure) std::rethrow_exception(std::exchange(loop->failure, nullptr));
}

}  // namespace

void RunOnPool(std::function<void()> task) { ThePool().Post(std::move(task)); }

void ParallelFor(uint64_t count, uint64_t grain, const std::function<void(uint64_t)>& work,
                 const Threads& lent) {
  std::atomic<uint64_t> next = 0;
  auto take_turns = [&] {
    const DefaultFloatModes modes;
    for (uint64_t first = 0; (first = next.fetch_add(grain)) < count;) {
      for (uint64_t i = first; i < std::min(count, first + grain); ++i) work(i);
    }
  };
  const uint64_t shares = count / grain;
  if (shares > 1 && lent.run != nullptr) {
    const auto call = [](void* turns) { (*static_cast<decltype(take_turns)*>(turns))(); };
    lent.run(lent.user_data, call, &take_turns);
  } else if (const uint64_t cores = shares > 1 ? ProcessorCount() : 1; cores > 1) {
    RunWithHelpers(take_turns, std::min(shares, cores) - 1);
  } else {
    take_turns();
  }
}

}  // namespace kiln::impl
