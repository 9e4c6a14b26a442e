// The processor's widest vector of bytes, for the CPU shape. Where it has byte shuffles, this
// defines HAS_SHUFFLES.
#pragma once

#include "../common/cpu_memory.cl"

#if defined(NATIVE_VECTORS) && defined(VECTOR)

#if defined(__AVX512BW__)
#define LANES 64
#elif defined(__AVX2__)
#define LANES 32
#else
#define LANES 16
#endif

typedef uchar Bytes VECTOR(uchar, LANES);
typedef ushort Pairs VECTOR(ushort, LANES / 2);
typedef ulong Words VECTOR(ulong, LANES / 8);
typedef char NativeBytes __attribute__((vector_size(LANES)));  // What the builtins take.
#define AS_PAIRS(bytes) BITS_AS(Pairs, bytes)

INLINE Bytes load_bytes(__global const uchar* from) {
  struct __attribute__((packed, may_alias)) Unaligned {
    Bytes vector;
  };
  return ((__global const struct Unaligned*)from)->vector;
}

#if defined(__AVX512BW__) && defined(__clang__)
#define SHUFFLE __builtin_ia32_pshufb512
#elif defined(__AVX512BW__)
#define SHUFFLE(table, index) __builtin_ia32_pshufb512_mask(table, index, index, ~(ulong)0)
#elif defined(__AVX2__)
#define SHUFFLE __builtin_ia32_pshufb256
#elif defined(__SSSE3__)
#define SHUFFLE __builtin_ia32_pshufb128
#elif defined(__aarch64__) && defined(KILN_ON_HOST)
#define SHUFFLE(table, index) vqtbl1q_u8(BITS_AS(uint8x16_t, table), BITS_AS(uint8x16_t, index))
#endif

#ifdef SHUFFLE
#define HAS_SHUFFLES

// Looks up each index, which is below 16, among the 16 bytes that `table` repeats.
INLINE Bytes look_up(Bytes table, Bytes index) {
  return BITS_AS(Bytes, SHUFFLE(BITS_AS(NativeBytes, table), BITS_AS(NativeBytes, index)));
}

// Returns a bit for each byte that is not 0xff.
INLINE ulong open_lanes(Bytes bytes) {
  const NativeBytes is_open = BITS_AS(NativeBytes, bytes != (uchar)0xff);
#if defined(__AVX512BW__)
  return __builtin_ia32_cvtb2mask512(is_open);
#elif defined(__AVX2__)
  return (uint)__builtin_ia32_pmovmskb256(is_open);
#elif defined(__SSSE3__)
  return (uint)__builtin_ia32_pmovmskb128(is_open);
#else
  const Words bits = BITS_AS(Words, is_open) & (ulong)0x8040201008040201;
  return bits[0] * 0x0101010101010101 >> 56 | bits[1] * 0x0101010101010101 >> 56 << 8;
#endif
}
#endif

#else
#define LANES 16
typedef uchar16 Bytes;
typedef ushort8 Pairs;
#define AS_PAIRS(bytes) as_ushort8(bytes)
INLINE Bytes load_bytes(__global const uchar* from) { return vload16(0, from); }
#endif
