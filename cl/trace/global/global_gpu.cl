// The Global chip's GPU shape: a work-item takes one event at a time.
#define WIDTH 1

#include "search.cl"
#include "sweep.cl"
#include "write.cl"

// This uses assignments, since Mesa keeps an array with an initialiser in scratch memory.
INLINE Handful alone(uint row) {
  Handful taken;
  taken.size = 1;
  taken.rows[0] = row;
  return taken;
}

// A square takes two tries on average, but over six for the unluckiest of 32 lanes. So a lane that
// has one goes on to the `next` of the rows at once.
INLINE void find_squares(const Search search, __local const uint* rows, uint size,
                         __local uint* next, __constant Tables* tables) {
  ROLLED for (uint i = get_local_id(0); i < size;) {
    const Handful taken = alone(rows[i]);
    if (try_offsets(search, &taken, tables) != 0) i = atomic_inc(next);
  }
}

INLINE void find_roots(const Search search, __local const uint* rows, uint size,
                       __local uint* rejected, __local uint* rejected_size,
                       __constant Tables* tables) {
  ROLLED for (uint i = get_local_id(0); i < size; i += GROUP) {
    const Handful taken = alone(rows[i]);
    if (take_roots(search, &taken, tables) == 0) rejected[atomic_inc(rejected_size)] = rows[i];
  }
}

// The few rows whose roots are out of range go round again, side by side in the first lanes.
KERNEL find_points(SEARCH_PARAMETERS) {
  GROUP_SHARED uint waiting[kGpuGroupRows], rejected[kGpuGroupRows], bins[kBins];
  GROUP_SHARED uint next, waiting_size, rejected_size;
  SIGN_LAUNCH();
  const Search search = {records + records_offset, work + points_offset, work + found_offset};
  const uint item = get_local_id(0);
  const uint first = (uint)GROUP_ID * rows;
  const uint all = ENTERS_GATE() ? min(count - first, rows) : 0;
  ROLLED for (uint bin = item; bin < kBins; bin += GROUP) bins[bin] = 0;
  ROLLED for (uint i = item; i < all; i += GROUP) {
    *found_word(search, first + i, kFoundOffset) = 0;
    rejected[i] = first + i;
  }
  if (item == 0) rejected_size = all;

  ROLLED while (true) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (rejected_size == 0) break;
    ROLLED for (uint i = item; i < rejected_size; i += GROUP) waiting[i] = rejected[i];
    // The size is not kept in a private variable, where pocl 7.1 would see it zeroed below.
    if (item == 0) {
      waiting_size = rejected_size;
      next = GROUP;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0) rejected_size = 0;
    find_squares(search, waiting, waiting_size, &next, tables);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    find_roots(search, waiting, waiting_size, rejected, &rejected_size, tables);
  }

  ROLLED for (uint i = item; i < all; i += GROUP) {
    EACH(lookup, 5) atomic_inc(bins + bin_of(search, first + i, lookup));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  ROLLED for (uint bin = item; bin < kBins; bin += GROUP) atomic_add(work + bin, bins[bin]);
  if (item == 0) SIGN_RECEIPT(1);
  LEAVE_GATE();
}
