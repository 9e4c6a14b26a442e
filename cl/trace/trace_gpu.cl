// The GPU shape: neighbouring work-items write neighbouring rows.
#define WIDTH 1

#include "cell.cl"
#include "check.cl"
#include "layouts.cl"  // Made from lib/trace/table.cpp by tools/embed/layouts.cpp.
#include "poseidon2.cl"

// The records pass through local memory, so that reads are coalesced too.
INLINE void stage(__global const uint* records, uint rows, uint record_words, uint used_words,
                  __local uint* staged) {
  for (uint i = get_local_id(0); i < rows * used_words; i += GROUP) {
    const uint row = i / used_words, word = i % used_words;
    staged[row * (used_words | 1) + word] = records[row * record_words + word];
  }
}

// Each layout has a case of its own, in which everything about a column is a constant.
#define STAGE_CASE(index, record_words, used_words, selector_word, selector_mask, COLUMNS)      \
  case index:                                                                                   \
    stage(records + records_offset + first * record_words, real_rows, record_words, used_words, \
          staged);                                                                              \
    break;

#define WRITE_COLUMN(word, operation, when, otherwise)            \
  *to = cell(operation, when, otherwise, record[word], selector); \
  to += height;

#define WRITE_CASE(index, record_words, used_words, selector_word, selector_mask, COLUMNS) \
  case index:                                                                              \
    ROLLED for (uint row = get_local_id(0); row < real_rows; row += GROUP) {               \
      __local const uint* const record = staged + row * (used_words | 1);                  \
      const uint selector = record[selector_word] & selector_mask;                         \
      __global uint* to = first_row + row;                                                 \
      COLUMNS(WRITE_COLUMN)                                                                \
    }                                                                                      \
    break;

KERNEL rearrange(RECURSION_PARAMETERS) {
  GROUP_SHARED uint staged[kStagedWords];
  SIGN_LAUNCH();
  const bool is_inside = ENTERS_GATE();
  const ulong first = GROUP_ID * rows;
  const uint real_rows = !is_inside ? 0 : (uint)min(sub_sat(count, first), (ulong)rows);
  const uint all_rows = !is_inside ? 0 : (uint)min(height - first, (ulong)rows);
  __global uint* const first_row = output + output_offset + first;

  switch (which) { FOR_EACH_LAYOUT(STAGE_CASE) }
  barrier(CLK_LOCAL_MEM_FENCE);
  switch (which) { FOR_EACH_LAYOUT(WRITE_CASE) }

  const uint width = layouts[which].width;
  for (uint row = real_rows + get_local_id(0); row < all_rows; row += GROUP) {
    for (uint column = 0; column < width; ++column) first_row[column * height + row] = 0;
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (is_inside) TAKE_SAMPLES();
  LEAVE_GATE();
}

KERNEL permute(RECURSION_PARAMETERS) {
  SIGN_LAUNCH();
  const bool is_inside = ENTERS_GATE();
  const ulong row = ITEM_ID;
  if (is_inside && row < height) {
    uint state[16];
    EACH(i, 16) state[i] = row < count ? records[records_offset + 32 * row + i] : 0;
    traced_poseidon2(true, (Sink){output + output_offset + row, height}, state, round_constants);
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (is_inside) TAKE_SAMPLES();
  LEAVE_GATE();
}
