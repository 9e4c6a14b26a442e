// Hints that keep the CPU shapes' vectors in whole AVX-512 registers, and their steps as written.
#pragma once

#include "macros.cl"

#if defined(__clang__) && defined(__AVX512F__) && !defined(PLAIN)
#define FULL_WIDTH __attribute__((min_vector_width(512)))
#else
#define FULL_WIDTH
#endif

// PIN keeps LLVM from splitting a step into 256-bit pieces, or merging two into a slower one.
// The fence costs no instruction, and Clang emits it only where reassociation is allowed.
// A front end that makes SPIR does not say which instructions it will become.
#if HAS_BUILTIN(__arithmetic_fence) && \
    (defined(__AVX512F__) || (defined(__SPIR__) && defined(NATIVE_VECTORS)))
INLINE FULL_WIDTH uint16 fenced(uint16 vector) {
#pragma clang fp reassociate(on)
  return as_uint16(__arithmetic_fence(as_float16(vector)));
}
#define PIN(vector) ((vector) = fenced(vector))
#else
#define PIN(vector)
#endif
