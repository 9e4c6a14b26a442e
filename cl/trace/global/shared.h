// The Global chip's columns, and what the host prepares for its kernels.
#pragma once

#include "../../koalabear/shared.h"

#ifdef KILN_HOST
namespace kiln::impl::trace::global {
using koalabear::Poseidon2Constants;
#endif

enum {
  kEventWords = 9,
  kDegree = 7,  // An element of the extension has this many coefficients, the constant first.
  kPointWords = 2 * kDegree,
  kLastOffset = 255,
  // One of a point's two values of y must have a last coefficient from 1 to this.
  kLargestLastCoefficient = 63 << 24,
  kBins = 256 + 64,
  kSummaryWords = kPointWords + kBins,
  // The sums are worked out in arrays of points, which lie in tiles. A tile has the first word of
  // this many points, then their second word, and so on.
  kTilePoints = 32,
  // What the search keeps of each event, in tiles too: first y^2 and its norm, and in the end y and
  // the value that the chip splits into bytes.
  kFoundValue = 0,
  kFoundScalar = kDegree,
  kFoundOffset = kDegree + 1,
  kFoundWords = kDegree + 2,
  // The most events that a work-group searches.
  kCpuGroupRows = 1024,
  kGpuGroupRows = 2048,
  // A square root takes a logarithm of 24 bits, in this many digits of four.
  kDigits = 6,

  // The first column of each group.
  kMessageColumn = 0,
  kKindColumn = 8,
  kLimbsColumn = 9,
  kPointColumn = 11,
  kPermutationColumn = 25,
  kOffsetColumn = 204,
  kRangeBytesColumn = 205,
  kIsRealColumn = 209,
  kIsReceiveColumn = 210,
  kIsSendColumn = 211,
  kIndexColumn = 212,
  kSumBeforeColumn = 213,
  kSumAfterColumn = 227,
  kWidth = 241,
};

// All in Montgomery form. Below, g is a root of unity of order 2^24.
typedef struct Tables {
  Poseidon2Constants poseidon2;
  // [n][i] is z^(i + 1) to the power p^(n + 1).
  uint32_t frobenius[2][kDegree - 1][kDegree];
  // [d] is g^(d * 2^20).
  uint32_t digit_roots[16];
  // [i][d] is g^-(d * 16^i / 2).
  uint32_t corrections[kDigits][16];
  uint32_t padding_row[kWidth];
} Tables;

#ifdef KILN_HOST
}  // namespace kiln::impl::trace::global
#endif
