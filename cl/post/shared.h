// What the label kernels and the host must agree on.
#pragma once

#include "../common/types.h"

#ifdef KILN_HOST
namespace kiln::impl::post {
#endif

// What a kernel writes for each label. The seal covers the hash, the position and the batch's
// random ticket, so output that is stale, unwritten or damaged on its way has the wrong one.
typedef struct Record {
  uint64_t hash[4];
  uint64_t seal;
} Record;

enum {
  // A batch's input is the id and the salt, and then a word for each position.
  kKeyWords = 8,
  kRecordWords = sizeof(Record) / sizeof(uint64_t),
  kSealRotation = 23,

  // The 16-byte pieces that a label has in the lane shapes' tile. The ninth spreads neighbouring
  // labels over the banks of local memory.
  kTileStride = 9,
  // Local memory for each work-item: that tile or the quad shapes' exchange, and two words at most.
  kLaneLocalBytes = (16 * kTileStride) + 8,
  kQuadLocalBytes = 8,
};

#ifdef KILN_HOST
}  // namespace kiln::impl::post
#endif
