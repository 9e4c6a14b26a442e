// ROMix for GPUs with four lanes a label, one for each ChaCha column. Memory caps the labels in
// flight; this gives four times the threads for them, and transfers coalesce by themselves. The
// price is that lanes must trade rows for every diagonal round.
#include "gpu.cl"

#define GROUP_SIZE (4 * GROUP_LABELS)

// TRADE(value, c0, c1, c2, c3): column i replaces its `value` with that of its label's column ci.
#define QUAD_SOURCE(lane, c0, c1, c2, c3) \
  ((lane) & ~3u | (c0 | c1 << 2 | c2 << 4 | c3 << 6) >> (lane) % 4 * 2 & 3)
#if !defined(PLAIN) && (defined(__NV_CL_C_VERSION) || defined(__NVPTX__)) && GROUP_SIZE % 32 == 0
INLINE uint warp_shuffle(uint value, uint lane) {
  __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, 0xffffffff;" : "+r"(value) : "r"(lane));
  return value;
}
#define TRADE(value, c0, c1, c2, c3) \
  value = warp_shuffle(value, QUAD_SOURCE((uint)get_local_id(0), c0, c1, c2, c3))
#elif defined(__AMDGCN__) && HAS_BUILTIN(__builtin_amdgcn_mov_dpp)
#define TRADE(value, c0, c1, c2, c3) \
  value = (uint)__builtin_amdgcn_mov_dpp((int)value, c0 | c1 << 2 | c2 << 4 | c3 << 6, 15, 15, true)
#elif defined(SHUFFLE_KHR) && defined(__opencl_c_subgroups)
#define TRADE(value, c0, c1, c2, c3) \
  value = sub_group_shuffle(value, QUAD_SOURCE(get_sub_group_local_id(), c0, c1, c2, c3))
#elif defined(SHUFFLE_INTEL)
#pragma OPENCL EXTENSION cl_intel_subgroups : enable
#define TRADE(value, c0, c1, c2, c3) \
  value = intel_sub_group_shuffle(value, QUAD_SOURCE(get_sub_group_local_id(), c0, c1, c2, c3))
#else
// Plain OpenCL 1.2 has no shuffle. Each copy of a barrier costs CPU drivers much time to compile.
#define QUAD_ROUNDS ROLLED
// A macro, because llvmpipe (Mesa 26) crashes on a barrier more than one call deep in a kernel.
#define TRADE(value, c0, c1, c2, c3)                                      \
  do {                                                                    \
    exchange[get_local_id(0)] = value;                                    \
    barrier(CLK_LOCAL_MEM_FENCE);                                         \
    value = exchange[QUAD_SOURCE((uint)get_local_id(0), c0, c1, c2, c3)]; \
    barrier(CLK_LOCAL_MEM_FENCE);                                         \
  } while (0)
#endif
#ifndef QUAD_ROUNDS
#define QUAD_ROUNDS UNROLLED
#endif

// This lane's column of scrypt's BlockMix. Each turn makes one half, and swaps the halves.
INLINE uint8 mix_column(uint8 x, __local uint* exchange) {
  QUAD_ROUNDS for (int turn = 0; turn < 2; ++turn) {
    const uint4 input = x.lo ^ x.hi;
    uint a = input.x, b = input.y, c = input.z, d = input.w;
    QUAD_ROUNDS for (int round = 0; round < 4; ++round) {
      quarter_round(&a, &b, &c, &d);
      TRADE(a, 3, 0, 1, 2);
      TRADE(c, 1, 2, 3, 0);
      TRADE(d, 2, 3, 0, 1);
      quarter_round(&a, &b, &c, &d);
      TRADE(a, 1, 2, 3, 0);
      TRADE(c, 3, 0, 1, 2);
      TRADE(d, 2, 3, 0, 1);
    }
    x = (uint8)(x.hi, input + (uint4)(a, b, c, d));
  }
  return x;
}

INLINE __global uint* own_column(__global uint4* group_state) {
  return (__global uint*)(group_state + get_local_id(0) / 4 * 8) + get_local_id(0) % 4;
}

INLINE uint8 load_column(__global const uint* w) {
  return (uint8)(w[0], w[4], w[8], w[12], w[16], w[20], w[24], w[28]);
}

INLINE void store_column(uint8 x, __global uint* w) {
  w[0] = x.s0, w[4] = x.s1, w[8] = x.s2, w[12] = x.s3;
  w[16] = x.s4, w[20] = x.s5, w[24] = x.s6, w[28] = x.s7;
}

// An entry is the four columns of its low half, then those of its high half.
INLINE uint own_piece(uint entry) {
  return first_piece(entry, get_local_id(0) / 4) + get_local_id(0) % 4;
}

ROMIX_KERNEL(GROUP_SIZE) fill_quad(ROMIX_PARAMETERS) {
  __local uint exchange[GROUP_SIZE];
  __global uint4* const table = GROUP_SCRATCH;
  __global uint* const column = own_column(GROUP_STATE);

  uint8 x = load_column(column);
  uint entry = entry_from(first_step, GAP_ARGUMENTS);
  for (uint step = first_step; step < first_step + steps; ++step) {
    if (step == entry * gap) {
      table[own_piece(entry)] = x.lo;
      table[own_piece(entry) + 4] = x.hi;
      ++entry;
    }
    x = mix_column(x, exchange);
  }
  store_column(x, column);
}

ROMIX_KERNEL(GROUP_SIZE) lookup_quad(ROMIX_PARAMETERS) {
  __local uint exchange[GROUP_SIZE];
  __local uint finished;
  __global const uint4* const table = GROUP_SCRATCH;
  __global uint* const column = own_column(GROUP_STATE);

  uint8 x = load_column(column), saved = 0;
  uint steps_left = steps;
  uint owed = 0;  // The mixes until this label's next fetch; the last of them advances it.
  if (get_local_id(0) == 0) finished = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  bool group_finished;
  do {
    // Warps drift apart between barriers, and so hide one another's loads.
    ROLLED for (uint left = steps / 64 + 1; left != 0; --left) {
      uint step = x.s4 & (n - 1);
      TRADE(step, 0, 0, 0, 0);
      if (owed == 0 && steps_left != 0) {
        const uint entry = entry_of(step, reciprocal);
        saved = x;
        x = (uint8)(table[own_piece(entry)], table[own_piece(entry) + 4]);
        owed = step - entry * gap + 1;
      }
      if (owed == 1) x ^= saved;
      x = mix_column(x, exchange);
      bool is_done = false;
      if (owed != 0) {
        --owed;
        if (owed == 0) {
          --steps_left;
          is_done = steps_left == 0;
        }
      }
      if (is_done) {
        store_column(x, column);
        atomic_inc(&finished);
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    group_finished = finished == GROUP_SIZE;
    barrier(CLK_LOCAL_MEM_FENCE);
  } while (!group_finished);
}
