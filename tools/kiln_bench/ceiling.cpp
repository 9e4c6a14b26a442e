#include "kiln_bench/ceiling.hpp"

#include <array>
#include <atomic>
#include <thread>
#include <vector>

#include "core/clock.hpp"

namespace kiln::impl::tools {
namespace {

using Words4 = uint32_t __attribute__((vector_size(16)));
using Words8 = uint32_t __attribute__((vector_size(32)));
using Words16 = uint32_t __attribute__((vector_size(64)));
using Bytes32 = uint8_t __attribute__((vector_size(32)));

// Vectors go by reference, since passing them by value depends on the instruction set.
template <int kBits, typename Vector>
[[gnu::always_inline]] inline void Step(Vector& sum, Vector& rotated) {
  sum += rotated;
  rotated ^= sum;
  // AVX2 cannot rotate, but whole bytes take one shuffle.
  if constexpr (sizeof(Vector) == 32 && kBits % 8 == 0) {
    const auto bytes = reinterpret_cast<Bytes32>(rotated);
    [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) __attribute__((always_inline)) {
      rotated = reinterpret_cast<Vector>(
          __builtin_shufflevector(bytes, bytes, (kIndex & ~3) | ((kIndex - kBits / 8) & 3)...));
    }(std::make_integer_sequence<int, 32>());
  } else {
    rotated = (rotated << kBits) | (rotated >> (32 - kBits));
  }
}

// Returns the scalar quarter rounds done. A chain has the instructions of a quarter round on two
// registers instead of four, so that enough chains fit to hide every latency.
template <typename Vector, size_t kChains>
[[gnu::always_inline]] inline uint64_t QuarterRounds(volatile uint32_t& seed) {
  constexpr uint64_t kRepeats = 1 << 16;
  std::array<std::array<Vector, 2>, kChains> chains{};
  for (auto& chain : chains) {
    for (Vector& row : chain) row += seed;
  }
  for (uint64_t repeat = 0; repeat < kRepeats; ++repeat) {
#pragma GCC unroll 12
    for (auto& [sum, rotated] : chains) Step<16>(sum, rotated);
#pragma GCC unroll 12
    for (auto& [sum, rotated] : chains) Step<12>(sum, rotated);
#pragma GCC unroll 12
    for (auto& [sum, rotated] : chains) Step<8>(sum, rotated);
#pragma GCC unroll 12
    for (auto& [sum, rotated] : chains) Step<7>(sum, rotated);
  }
  Vector all{};
  for (const auto& chain : chains) all ^= chain[1];
  for (size_t lane = 0; lane < sizeof(Vector) / 4; ++lane) seed = all[lane];
  return kRepeats * kChains * (sizeof(Vector) / 4);
}

#ifdef __x86_64__
[[gnu::target("avx512f")]] uint64_t WithAvx512(volatile uint32_t& seed) {
  return QuarterRounds<Words16, 12>(seed);
}

[[gnu::target("avx2")]] uint64_t WithAvx2(volatile uint32_t& seed) {
  return QuarterRounds<Words8, 6>(seed);
}
#endif

uint64_t WithWidestVectors(volatile uint32_t& seed) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return WithAvx512(seed);
  if (__builtin_cpu_supports("avx2")) return WithAvx2(seed);
#endif
  return QuarterRounds<Words4, 6>(seed);
}

}  // namespace

double MeasureCeiling(uint64_t n, unsigned threads, double seconds) {
  std::atomic<uint64_t> quarter_rounds = 0;
  const Stopwatch stopwatch;
  {
    std::vector<std::jthread> workers;
    workers.reserve(threads);
    for (unsigned thread = 0; thread < threads; ++thread) {
      workers.emplace_back([&] {
        volatile uint32_t seed = 1;
        while (stopwatch.seconds() < seconds) quarter_rounds += WithWidestVectors(seed);
      });
    }
  }
  // A label takes 2 N mixes, each of two cores with eight rounds of four quarter rounds.
  return static_cast<double>(quarter_rounds) / static_cast<double>(2 * n * 2 * 8 * 4) /
         stopwatch.seconds();
}

}  // namespace kiln::impl::tools
