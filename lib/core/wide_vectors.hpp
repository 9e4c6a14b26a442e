#pragma once

#include "core/os/system.hpp"

namespace kiln::impl {

// MinGW does not align the stack for AVX.
#if defined(__x86_64__) && !defined(_WIN32)

[[gnu::target("avx2"), gnu::flatten]] void WithAvx2(const auto& work) { work(); }

[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl"), gnu::flatten]] void WithAvx512(
    const auto& work) {
  work();
}

// Runs `work`, which is compiled again, with all that it calls, for AVX2 and for AVX-512.
void WithWideVectors(const auto& work) {
  if (ProcessorVectorWidth() == 16) {
    WithAvx512(work);
  } else if (ProcessorVectorWidth() == 8) {
    WithAvx2(work);
  } else {
    work();
  }
}

#else

void WithWideVectors(const auto& work) { work(); }

#endif

}  // namespace kiln::impl
