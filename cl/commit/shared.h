// The sizes that the host and the kernels of commitments agree on.
#pragma once

#include "../common/types.h"

#ifdef KILN_HOST
namespace kiln::impl::commit {
#endif

enum {
  kDigestWords = 8,
  // The sponge takes this many columns at a time, so they are also encoded together, as a run.
  kRunColumns = 8,

  // The last layers of the transform stay within a tile, of 2^layers rows of a run.
  kCpuTileLayers = 11,
  kGpuTileLayers = 9,
  // Each pass before them does this many. It takes strips of 64 evenly spaced rows, or vectors of
  // rows, and a work-group has this many strips.
  kPassLayers = 6,
  kCpuStrips = 16,  // More would not fit in the private memory of a GPU that falls back on this.
  kGpuStrips = 32,

  // What a processor's work-group takes of a level of the tree.
  kCpuGroupNodes = 1024,
};

// The report is the one buffer that the host reads after a job. It has the least column with a word
// of p or more, then the rows to open, and then their values and their paths.
enum { kReportBadColumn, kReportRows };

#ifdef KILN_HOST
}  // namespace kiln::impl::commit
#endif
