#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "kiln/kiln.h"

namespace kiln::impl {

// A pool of the client's. Without one, loops run on Kiln's own pool.
struct Threads {
  kiln_threads_callback run = nullptr;
  void* user_data = nullptr;
};

// Has one of Kiln's threads call `task`, which must not throw. There are at most as many of them as
// processors. Throws std::system_error if there is none, and none can be started.
void RunOnPool(std::function<void()> task);

// Calls `work` for every index below `count`, on all processors, with default floating-point modes.
// Fewer than `grain` calls are not worth a thread. The first exception is rethrown, but on lent
// threads there must be none.
void ParallelFor(uint64_t count, uint64_t grain, const std::function<void(uint64_t index)>& work,
                 const Threads& lent = {});

// A ParallelFor that begins on the pool's threads while the caller does something else.
class BackgroundLoop {
 public:
  BackgroundLoop(uint64_t count, uint64_t grain, std::function<void(uint64_t index)> work);
  BackgroundLoop(const BackgroundLoop&) = delete;
  BackgroundLoop& operator=(const BackgroundLoop&) = delete;
  // Leaves out the calls that have not begun, and waits for the others.
  ~BackgroundLoop();

  // Joins in, and waits only for helpers that have done so too. So loops may nest, and a pool that
  // is busy or cannot start a thread costs only speed.
  void Finish();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Copies on all processors. One core alone moves a tenth of what a card's link can carry.
BackgroundLoop StartCopy(std::span<const std::byte> from, std::byte* to);

}  // namespace kiln::impl
