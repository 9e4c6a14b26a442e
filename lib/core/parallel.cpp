#include "core/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "core/float_modes.hpp"
#include "core/os/system.hpp"

namespace kiln {

void ParallelFor(uint64_t count, uint64_t grain, const std::function<void(uint64_t)>& work,
                 const Threads& pool) {
  std::atomic<uint64_t> next = 0;
  auto take_turns = [&] {
    const DefaultFloatModes modes;
    for (uint64_t first = 0; (first = next.fetch_add(grain)) < count;) {
      for (uint64_t i = first; i < std::min(count, first + grain); ++i) work(i);
    }
  };
  if (pool.run != nullptr && count / grain > 1) {
    pool.run(
        pool.user_data, [](void* turns) { (*static_cast<decltype(take_turns)*>(turns))(); },
        &take_turns);
    return;
  }
  std::vector<std::future<void>> helpers;
  for (uint64_t i = 1; i < count / grain && i < ProcessorCount(); ++i) {
    helpers.push_back(std::async(std::launch::async, take_turns));
  }
  take_turns();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace kiln
