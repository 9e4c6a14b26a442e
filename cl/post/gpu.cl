// What the GPU shapes share. Their kernels `fill_*` and `lookup_*` are ROMix's two loops.
// A launch takes its labels through `steps` steps and leaves them in `state`, so that no launch
// outlasts a display's watchdog.
//
// Only every `gap`-th entry is stored, as table[entry][label of the group]; the others are
// recomputed. So that lanes do not diverge, each does exactly one mix an iteration: either one that
// it owes to a recomputation, or the one that advances it.
//
// The lane shapes also have a lean second loop, which is faster where few labels are in flight.
#include "common.cl"
#include "pbkdf2.cl"

#define ROTATE_32 rotate
#include "chacha.cl"
#include "gap.cl"
#include "memory_test.cl"

#define ROMIX_KERNEL(group_size) \
  __kernel __attribute__((reqd_work_group_size(group_size, 1, 1))) void

#define ROMIX_PARAMETERS \
  __global uint4 *state, uint n, GAP_PARAMETERS, uint first_step, uint steps, SCRATCH_PARAMETERS
#define ROMIX_ARGUMENTS state, n, GAP_ARGUMENTS, first_step, steps, SCRATCH_ARGUMENTS

// The state of this work-group's labels begins here.
#define GROUP_STATE (state + get_group_id(0) * GROUP_LABELS * 8)

// A buffer is under 4 GiB, so a piece's index within a group's table fits in 32 bits.
INLINE uint first_piece(uint entry, uint label) { return (entry * GROUP_LABELS + label) * 8; }

__kernel void test_memory(volatile __global uint* bad_words, uint seed, uint pass, uint first,
                          uint pieces, SCRATCH_PARAMETERS) {
  __global uint4* const table = GROUP_SCRATCH;
  uint wrong_bits = 0;
  for (uint i = first + get_local_id(0); i < first + pieces; i += get_local_size(0)) {
    wrong_bits |= test_piece(table + i, seed + get_group_id(0) * 0x9e3779b9u + i, pass);
  }
  if (wrong_bits != 0) atomic_inc(bad_words);
}
