#include "shims/standin/cuda_threads.hpp"

#include <boost/context/fiber.hpp>

#include <array>
#include <span>
#include <vector>

ThreadIndex threadIdx, blockIdx, blockDim;

namespace {

using boost::context::fiber;

constexpr uint32_t kWarpLanes = 32;
constexpr uint32_t kMostThreads = 256;

// The same stack for a thread in every block, which spares an allocation for each.
struct ThreadStack {
  uint32_t thread;

  [[nodiscard]] boost::context::stack_context allocate() const {
    constexpr size_t kSize =
        (size_t{32} << 10) + 64;  // Or all would share a few sets of the cache.
    static std::array<char, kMostThreads * kSize> stacks;
    return {kSize, stacks.data() + ((thread + 1) * kSize)};
  }
  void deallocate(boost::context::stack_context& /*stack*/) const {}
};

enum class Stop : uint8_t { kInWarp, kAtBarrier, kFinished, kOutOfStep };

fiber scheduler;
Stop latest_stop;
uint32_t round_number = 0;
// Two sets, since early lanes write the next round while late ones still read this one.
std::array<std::array<uint32_t, kWarpLanes>, 2> exchanged;

void Yield(Stop stop) {
  latest_stop = stop;
  fiber back = std::move(scheduler).resume();
  scheduler = std::move(back);
}

// The order varies, so that a missing barrier or __syncwarp shows.
uint32_t InTurn(uint32_t turn, uint32_t count, uint32_t round) {
  return round % 3 == 0 ? turn : count - 1 - turn;
}

// Until all of its threads are at a barrier, or have finished.
Stop RunWarp(std::span<fiber> warp, uint32_t first_thread) {
  const auto lanes = static_cast<uint32_t>(warp.size());
  while (true) {
    std::array<uint32_t, 3> stopped{};
    for (uint32_t turn = 0; turn < lanes; ++turn) {
      const uint32_t lane = InTurn(turn, lanes, round_number);
      threadIdx.x = first_thread + lane;
      warp[lane] = std::move(warp[lane]).resume();
      ++stopped.at(static_cast<size_t>(latest_stop));
    }
    ++round_number;
    if (stopped.at(static_cast<size_t>(latest_stop)) != lanes) return Stop::kOutOfStep;
    if (latest_stop != Stop::kInWarp) return latest_stop;
    if (lanes != kWarpLanes) return Stop::kOutOfStep;
  }
}

bool RunBlock(const std::function<void()>& kernel) {
  std::vector<fiber> threads;
  threads.reserve(blockDim.x);
  for (uint32_t thread = 0; thread < blockDim.x; ++thread) {
    threads.emplace_back(std::allocator_arg, ThreadStack{thread}, [&](fiber&& caller) {
      scheduler = std::move(caller);
      kernel();
      latest_stop = Stop::kFinished;
      return std::move(scheduler);
    });
  }
  const uint32_t warps = (blockDim.x + kWarpLanes - 1) / kWarpLanes;
  for (uint32_t phase = blockIdx.x;; ++phase) {
    uint32_t finished = 0;
    for (uint32_t turn = 0; turn < warps; ++turn) {
      const uint32_t first = kWarpLanes * InTurn(turn, warps, phase);
      const uint32_t lanes = std::min(kWarpLanes, blockDim.x - first);
      const Stop stop = RunWarp(std::span(threads).subspan(first, lanes), first);
      if (stop == Stop::kOutOfStep) return false;
      if (stop == Stop::kFinished) ++finished;
    }
    if (finished != 0) return finished == warps;
  }
}

}  // namespace

const uint32_t* ExchangeInWarp(uint32_t value) {
  auto& lanes = exchanged.at(round_number % 2);
  lanes.at(threadIdx.x % kWarpLanes) = value;
  Yield(Stop::kInWarp);
  return lanes.data();
}

void __syncthreads() { Yield(Stop::kAtBarrier); }

bool RunGrid(uint32_t blocks, uint32_t threads, const std::function<void()>& kernel) {
  if (threads > kMostThreads) return false;
  blockDim.x = threads;
  for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
    if (!RunBlock(kernel)) return false;
  }
  return true;
}
