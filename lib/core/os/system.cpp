#include "core/os/system.hpp"

#include <random>

namespace kiln::impl {

unsigned ProcessorVectorWidth() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512bw")) return 16;  // Only Xeon Phi has AVX-512 without it.
  if (__builtin_cpu_supports("avx2")) return 8;
#endif
  return 4;
}

unsigned ProcessorVectorLatency() {
#ifdef __x86_64__
  // Zen 5 takes two cycles. Zen 4 is counted with it, because a virtual machine may hide the model.
  return __builtin_cpu_is("amd") && __builtin_cpu_supports("avx512f") ? 2 : 1;
#else
  return 2;  // Arm's and Apple's cores take two cycles.
#endif
}

uint64_t RandomSeed() {
  std::random_device source;
  return std::uniform_int_distribution<uint64_t>()(source);
}

}  // namespace kiln::impl
