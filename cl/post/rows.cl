// The vector of the row shapes. A Row of VECTOR_WIDTH words holds the same ChaCha row of
// ROW_LABELS labels, so a block's rows move to and from memory with few shuffles.
#include "../common/cpu_memory.cl"
#include "../common/transposes.cl"
#include "common.cl"

typedef PASTE(uint, VECTOR_WIDTH) Row;
#define ROW_LABELS (VECTOR_WIDTH / 4)

#if VECTOR_WIDTH == 16
#define KERNEL_WIDTH FULL_WIDTH
#else
#define KERNEL_WIDTH
#endif

// TURN_k moves word i + k of each label to word i. transpose() turns ROW_LABELS rows into one
// vector of consecutive rows for each label, and back.
#if VECTOR_WIDTH == 16
#define TURN_1(row) (row).s123056749ab8defc
#define TURN_2(row) (row).s23016745ab89efcd
#define TURN_3(row) (row).s30127456b89afcde
INLINE void transpose(Row* v) { transpose_quarters(v, 1); }
#elif VECTOR_WIDTH == 8
#define TURN_1(row) (row).s12305674
#define TURN_2(row) (row).s23016745
#define TURN_3(row) (row).s30127456
INLINE void transpose(Row* v) {
  const Row low = (Row)(v[0].lo, v[1].lo);
  v[1] = (Row)(v[0].hi, v[1].hi);
  v[0] = low;
}
#else
#define TURN_1(row) (row).s1230
#define TURN_2(row) (row).s2301
#define TURN_3(row) (row).s3012
INLINE void transpose(Row* v) {}
#endif

#if VECTOR_WIDTH == 8 && defined(__AVX2__) && !defined(__AVX512VL__) && \
    HAS_BUILTIN(__builtin_ia32_pshufb256)
// AVX2 cannot rotate, but whole bytes take one shuffle. LLVM 15 rewrites a shuffle whose mask it
// can see into two or three instructions, so the masks are volatile.
typedef char Bytes __attribute__((vector_size(32)));
#define BYTE_MASK(first) (uint8)(first) + (uint8)(0, 1, 2, 3, 0, 1, 2, 3) * 0x04040404
__constant volatile uint8 kRotate16 = BYTE_MASK(0x01000302);
__constant volatile uint8 kRotate8 = BYTE_MASK(0x02010003);
#define ROTATE_BYTES(row, bits)                                   \
  as_uint8(__builtin_ia32_pshufb256(__builtin_astype(row, Bytes), \
                                    __builtin_astype(kRotate##bits, Bytes)))
#else
#define ROTATE_BYTES(row, bits) rotate(row, (Row)(bits))
#endif
