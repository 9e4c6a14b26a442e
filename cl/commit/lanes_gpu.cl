// The GPU shape's steps: a work-item has one row or node, and a tile lies in local memory.
#pragma once

#include "../common/launch.cl"
#include "columns.cl"

#define TILE_LAYERS kGpuTileLayers
#define STRIPS kGpuStrips
#define GROUP_NODES GROUP

#define LARGE_FUNCTION INLINE
#define TILE_MEMORY __local
#define TILE_VARIABLE GROUP_SHARED
#define TILE_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
// The work-items share the numbers below `count`.
#define EACH_TASK(task, count) \
  ROLLED for (uint task = get_local_id(0); task < (count); task += GROUP)

INLINE felts load_rows(const Column column, uint row) { return word_at(column, row); }
INLINE void store_rows(felts x, uint count, __global uint* to) { *to = x; }
INLINE bool has_no_element(felts x) { return x >= PRIME; }

// A pair of digests is aligned, and is read in wide loads.
INLINE void load_pairs(__global const uint* from, uint count, felts* state) {
  EACH(i, 4) {
    const uint4 words = ((__global const uint4*)from)[i];
    state[4 * i] = words.x;
    state[4 * i + 1] = words.y;
    state[4 * i + 2] = words.z;
    state[4 * i + 3] = words.w;
  }
}

INLINE void store_digests(felts* state, uint count, __global uint* to) {
  EACH(i, 2) {
    uint4 words;
    words.x = state[4 * i];
    words.y = state[4 * i + 1];
    words.z = state[4 * i + 2];
    words.w = state[4 * i + 3];
    ((__global uint4*)to)[i] = words;
  }
}
