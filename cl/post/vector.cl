// The CPU shapes' vector of VECTOR_WIDTH words.
#pragma once

#include "../common/cpu_memory.cl"
#include "../common/transposes.cl"
#include "common.cl"

typedef PASTE(uint, VECTOR_WIDTH) Vector;

#if VECTOR_WIDTH == 16
#define KERNEL_WIDTH FULL_WIDTH
#else
#define KERNEL_WIDTH
#endif

// Prefetches for the set that has just chosen its entries, and for the set whose turn is next. A
// prefetch to L1 holds one of a core's few line-fill buffers until memory answers. Where memory is
// far, as on large Xeons, they run out, and it pays to go to L2 first.
#if PREFETCH_STAGES == 2
#define PREFETCH_CHOSEN(address) PREFETCH_TO_L2(address)
#define PREFETCH_DUE(address) PREFETCH(address)
#else
#define PREFETCH_CHOSEN(address) PREFETCH(address)
#define PREFETCH_DUE(address)
#endif

#define ROTATE_BITS(words, bits) rotate(words, (Vector)(bits))

#if VECTOR_WIDTH == 8 && defined(__AVX2__) && !defined(__AVX512VL__) && \
    HAS_BUILTIN(__builtin_ia32_pshufb256)
// AVX2 cannot rotate, but whole bytes take one shuffle. LLVM 15 rewrites a shuffle whose mask it
// can see into two or three instructions, so the masks are volatile.
typedef char Bytes __attribute__((vector_size(32)));
#define BYTE_MASK(first) (uint8)(first) + (uint8)(0, 1, 2, 3, 0, 1, 2, 3) * 0x04040404
__constant volatile uint8 kRotate16 = BYTE_MASK(0x01000302);
__constant volatile uint8 kRotate8 = BYTE_MASK(0x02010003);
#define ROTATE_BYTES(words, bits)                                   \
  as_uint8(__builtin_ia32_pshufb256(__builtin_astype(words, Bytes), \
                                    __builtin_astype(kRotate##bits, Bytes)))
#else
#define ROTATE_BYTES ROTATE_BITS
#endif
