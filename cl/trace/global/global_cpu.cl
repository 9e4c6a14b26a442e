// The Global chip's CPU shape: a vector holds one word of 16 events.
//
// Events need different numbers of tries. So that no lane idles, a work-group's events wait in two
// piles, for a try or for a root, and each step takes any 16 of them.
#define WIDTH 16

#include "search.cl"
#include "sweep.cl"
#include "write.cl"

typedef struct {
  uint size;
  uint rows[kCpuGroupRows];
} Pile;

INLINE void push(Pile* pile, uint row) {
  pile->rows[pile->size] = row;
  ++pile->size;
}

INLINE Handful take(Pile* pile) {
  Handful taken;
  taken.size = min(pile->size, (uint)WIDTH);
  pile->size -= taken.size;
  LANES(lane) taken.rows[lane] = pile->rows[pile->size + min(lane, taken.size - 1)];
  return taken;
}

OUT_OF_LINE void search_rows(const Search search, uint first, uint end, __constant Tables* tables) {
  Pile to_try, to_root;
  to_try.size = 0;
  to_root.size = 0;
  ROLLED for (uint row = end; row > first; --row) {
    *found_word(search, row - 1, kFoundOffset) = 0;
    push(&to_try, row - 1);
  }
  while (to_try.size + to_root.size > 0) {
    const bool takes_roots = to_root.size >= WIDTH || to_try.size == 0;
    const Handful taken = take(takes_roots ? &to_root : &to_try);
    const uint passed =
        takes_roots ? take_roots(search, &taken, tables) : try_offsets(search, &taken, tables);
    ROLLED for (uint lane = 0; lane < taken.size; ++lane) {
      if ((passed >> lane & 1) == 0) {
        push(&to_try, taken.rows[lane]);
      } else if (!takes_roots) {
        push(&to_root, taken.rows[lane]);
      }
    }
  }
}

KERNEL find_points(SEARCH_PARAMETERS) {
  SIGN_LAUNCH();
  const Search search = {records + records_offset, work + points_offset, work + found_offset};
  const uint first = (uint)GROUP_ID * rows;
  const uint end = ENTERS_GATE() ? min(first + rows, count) : first;
  search_rows(search, first, end, tables);

  uint bins[kBins];
  ROLLED for (uint bin = 0; bin < kBins; ++bin) bins[bin] = 0;
  ROLLED for (uint row = first; row < end; ++row) EACH(i, 5)++ bins[bin_of(search, row, i)];
  ROLLED for (uint bin = 0; bin < kBins; ++bin) atomic_add(work + bin, bins[bin]);
  SIGN_RECEIPT(1);
  LEAVE_GATE();
}
