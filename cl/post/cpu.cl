// ROMix for CPUs: one long-lived work-item for each core, which hides two latencies.
// - Arithmetic: a Set is INTERLEAVE blocks of labels, whose rounds alternate.
// - Memory: SETS sets take turns, and one set's entries are prefetched while the next one mixes.
//
// The includer defines Set, SET_LABELS and these:
//   load_set(set, from)           takes an entry for each label, as `from` holds them in order
//   store_set(set, to)            the reverse, which may spoil the set
//   fill_step(set, to)            stores the set and mixes it
//   lookup_step(set, last, next)  xors its chosen entries in and mixes, while it prefetches those
//                                 of the sets whose turns come before and after its own
//   choose_entries(set, table, n)
#include "pbkdf2.cl"
#include "vector.cl"

#define SET_VECTORS (SET_LABELS * 32 / VECTOR_WIDTH)

OUT_OF_LINE KERNEL_WIDTH void romix_sets(__global Vector* labels, __global Vector* tables, uint n) {
  Set sets[SETS];
  ROLLED for (int s = 0; s < SETS; ++s) {
    __global Vector* const table = tables + (size_t)s * SET_VECTORS * n;
    load_set(sets + s, labels + s * SET_VECTORS);
    for (size_t step = 0; step < n; ++step) fill_step(sets + s, table + step * SET_VECTORS);
    choose_entries(sets + s, table, n);
  }
  for (uint step = 0; step < n; ++step) {
    ROLLED for (int s = 0, last = SETS - 1; s < SETS; last = s++) {
      const int next = s + 1 < SETS ? s + 1 : 0;
      lookup_step(sets + s, sets + last, sets + next);
      choose_entries(sets + s, tables + (size_t)s * SET_VECTORS * n, n);
    }
  }
  ROLLED for (int s = 0; s < SETS; ++s) store_set(sets + s, labels + s * SET_VECTORS);
}

// `groups` runs of SETS sets go to the work-items as they come free. Each starts with its own, so
// that a batch of one run each reaches all of the scratch. `taken` starts at zero.
__kernel KERNEL_WIDTH __attribute__((reqd_work_group_size(1, 1, 1))) void romix(
    __global Vector* state, volatile __global uint* taken, uint groups, uint n,
    SCRATCH_PARAMETERS) {
  __global Vector* const tables = (__global Vector*)GROUP_SCRATCH;
  for (size_t group = get_group_id(0); group < groups;
       group = get_num_groups(0) + atomic_inc(taken)) {
    romix_sets(state + group * SETS * SET_VECTORS, tables, n);
  }
  END_STREAMING();
}
