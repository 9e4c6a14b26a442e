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
  // Each pass before them does this many layers in registers.
  kCpuPassLayers = 4,
  kGpuPassLayers = 6,

  // What a processor's work-group takes of a pass, in words, and of a level of the tree, in nodes.
  kCpuPassWords = 1 << 16,
  kCpuGroupNodes = 1 << 10,
};

#ifdef KILN_HOST
}  // namespace kiln::impl::commit
#endif
