// The vector of the row shapes. A Row of VECTOR_WIDTH words holds the same ChaCha row of
// ROW_LABELS labels, so a block's rows move to and from memory with few shuffles.
#include "vector.cl"

typedef Vector Row;
#define ROW_LABELS (VECTOR_WIDTH / 4)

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
