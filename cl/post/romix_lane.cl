// ROMix for GPUs with one label in each lane. Eight lanes move each 128-byte entry together,
// through local memory, so that every transfer is a whole line.
#include "gpu.cl"

#define EACH_PIECE UNROLLED for (uint i = 0; i < 8; ++i)

// In transfer i, a lane moves piece i * GROUP_LABELS + lane of the group's entries. Each of these
// keeps `i` apart from `lane`, so that all eight transfers share one address register.
INLINE uint moved_label(uint i, uint lane) { return i * GROUP_LABELS / 8 + lane / 8; }
INLINE uint moved_piece(uint i, uint lane) { return i * GROUP_LABELS % 8 + lane % 8; }
INLINE uint tile_index(uint i, uint lane) {
  return moved_label(i, lane) * kTileStride + moved_piece(i, lane);
}

ROMIX_KERNEL(GROUP_LABELS) fill_lane(ROMIX_PARAMETERS) {
  __local uint4 tile[GROUP_LABELS * kTileStride];
  const uint lane = get_local_id(0);
  __global uint4* const table = GROUP_SCRATCH;
  __global uint4* const own_state = GROUP_STATE + lane * 8;

  uint x[32];
  EACH_PIECE vstore4(own_state[i], i, x);
  const uint end = entry_from(first_step + steps, GAP_ARGUMENTS);
  for (uint entry = entry_from(first_step, GAP_ARGUMENTS); entry < end; ++entry) {
    EACH_PIECE tile[lane * kTileStride + i] = vload4(i, x);
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_PIECE table[first_piece(entry, 0) + i * GROUP_LABELS + lane] = tile[tile_index(i, lane)];
    ROLLED for (uint left = steps_after(entry, n, gap); left != 0; --left) mix_block(x);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  EACH_PIECE own_state[i] = vload4(i, x);
}

// What a lane wants that fetches nothing. No table has a piece with this index.
#define NO_PIECE 0xffffffffu

// The second loop at any gap. Lanes that do not fetch load nothing if `is_lean`. Otherwise they ask
// for one cached entry, which spares eight branches.
INLINE void lookup(bool is_lean, __local uint4* tile, __local uint* wanted, __local uint* finished,
                   ROMIX_PARAMETERS) {
  const uint lane = get_local_id(0);
  __global const uint4* table = GROUP_SCRATCH;
  __global uint4* const own_state = GROUP_STATE + lane * 8;

  uint x[32], saved[32];
  EACH_PIECE vstore4(own_state[i], i, x);
  UNROLLED for (int i = 0; i < 32; ++i) saved[i] = 0;
  uint steps_left = steps;
  uint owed = 0;  // The mixes until this label's next fetch; the last of them advances it.
  if (lane == 0) *finished = 0;

  bool group_finished;
  do {
    const bool fetches = owed == 0 && steps_left != 0;
    const uint step = x[16] & (n - 1);
    const uint entry = entry_of(step, reciprocal);
    // The block is saved before the loads, since later it would make Intel's compiler spill.
    if (fetches) {
      UNROLLED for (int i = 0; i < 32; ++i) saved[i] = x[i];
      owed = step - entry * gap + 1;
    }
    wanted[lane] = fetches ? first_piece(entry, lane) : is_lean ? NO_PIECE : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    group_finished = *finished == GROUP_LABELS;
#ifdef cl_intel_subgroups
    // Intel's compiler spills unless the address is worked out again here. On AMD's, doing so
    // doubles the registers.
    table = GROUP_SCRATCH;
#endif
    // All loads are issued before any is used, so that their latencies overlap.
    uint4 loaded[8];
    EACH_PIECE {
      const uint first = wanted[moved_label(i, lane)];
      loaded[i] = is_lean && first == NO_PIECE ? 0 : table[first + moved_piece(i, lane)];
    }
    EACH_PIECE tile[tile_index(i, lane)] = loaded[i];
    barrier(CLK_LOCAL_MEM_FENCE);

    if (fetches) {
      EACH_PIECE vstore4(tile[lane * kTileStride + i], i, x);
    }
    if (owed == 1) {
      UNROLLED for (int i = 0; i < 32; ++i) x[i] ^= saved[i];
    }
    mix_block(x);
    bool is_done = false;
    if (owed != 0) {
      --owed;
      if (owed == 0) {
        --steps_left;
        is_done = steps_left == 0;
      }
    }
    if (is_done) {
      EACH_PIECE own_state[i] = vload4(i, x);
      atomic_inc(finished);
    }
  } while (!group_finished);
}

ROMIX_KERNEL(GROUP_LABELS) lookup_lane(ROMIX_PARAMETERS) {
  __local uint4 tile[GROUP_LABELS * kTileStride];
  __local uint wanted[GROUP_LABELS], finished;
  lookup(false, tile, wanted, &finished, ROMIX_ARGUMENTS);
}

ROMIX_KERNEL(GROUP_LABELS) lookup_lean(ROMIX_PARAMETERS) {
  __local uint4 tile[GROUP_LABELS * kTileStride];
  __local uint wanted[GROUP_LABELS], finished;
  lookup(true, tile, wanted, &finished, ROMIX_ARGUMENTS);
}

// The lean loop at gap 1, where every lane fetches in every turn. So no block is set aside, and all
// lanes finish together.
ROMIX_KERNEL(GROUP_LABELS) lookup_gapless(ROMIX_PARAMETERS) {
  __local uint4 tile[GROUP_LABELS * kTileStride];
  __local uint wanted[GROUP_LABELS];
  const uint lane = get_local_id(0);
  __global const uint4* const table = GROUP_SCRATCH;
  __global uint4* const own_state = GROUP_STATE + lane * 8;

  uint x[32];
  EACH_PIECE vstore4(own_state[i], i, x);
  ROLLED for (uint left = steps; left != 0; --left) {
    wanted[lane] = first_piece(x[16] & (n - 1), lane);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint4 loaded[8];
    EACH_PIECE loaded[i] = table[wanted[moved_label(i, lane)] + moved_piece(i, lane)];
    EACH_PIECE tile[tile_index(i, lane)] = loaded[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_PIECE vstore4(vload4(i, x) ^ tile[lane * kTileStride + i], i, x);
    mix_block(x);
  }
  EACH_PIECE own_state[i] = vload4(i, x);
}
