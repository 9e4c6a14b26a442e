// The two halves of a 16x16 transpose of words, for the CPU shapes.
#pragma once

#include "full_width.cl"

#define ZIP_LOW(a, b)                                                                          \
  (uint16)(a.s0, b.s0, a.s1, b.s1, a.s4, b.s4, a.s5, b.s5, a.s8, b.s8, a.s9, b.s9, a.sc, b.sc, \
           a.sd, b.sd)
#define ZIP_HIGH(a, b)                                                                         \
  (uint16)(a.s2, b.s2, a.s3, b.s3, a.s6, b.s6, a.s7, b.s7, a.sa, b.sa, a.sb, b.sb, a.se, b.se, \
           a.sf, b.sf)
#define EVENS(a, b) as_uint16((ulong8)(a.s0, b.s0, a.s2, b.s2, a.s4, b.s4, a.s6, b.s6))
#define ODDS(a, b) as_uint16((ulong8)(a.s1, b.s1, a.s3, b.s3, a.s5, b.s5, a.s7, b.s7))

// In each quarter of four vectors, word i of vector j trades places with word j of vector i.
INLINE void transpose_within_quarters(uint16* v) {
  const ulong8 low01 = as_ulong8(ZIP_LOW(v[0], v[1])), high01 = as_ulong8(ZIP_HIGH(v[0], v[1]));
  const ulong8 low23 = as_ulong8(ZIP_LOW(v[2], v[3])), high23 = as_ulong8(ZIP_HIGH(v[2], v[3]));
  v[0] = EVENS(low01, low23);
  v[1] = ODDS(low01, low23);
  v[2] = EVENS(high01, high23);
  v[3] = ODDS(high01, high23);
}

// Transposes the whole quarters of four vectors, which lie `gap` apart.
INLINE void transpose_quarters(uint16* v, int gap) {
  uint16 low01 = (uint16)(v[0].lo, v[gap].lo), low23 = (uint16)(v[2 * gap].lo, v[3 * gap].lo);
  uint16 high01 = (uint16)(v[0].hi, v[gap].hi), high23 = (uint16)(v[2 * gap].hi, v[3 * gap].hi);
  PIN(low01);
  PIN(high01);
  PIN(low23);
  PIN(high23);
  v[0] = (uint16)(low01.s012389ab, low23.s012389ab);
  v[gap] = (uint16)(low01.s4567cdef, low23.s4567cdef);
  v[2 * gap] = (uint16)(high01.s012389ab, high23.s012389ab);
  v[3 * gap] = (uint16)(high01.s4567cdef, high23.s4567cdef);
}
