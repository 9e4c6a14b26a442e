// The GPU shape: neighbouring work-items write neighbouring rows.
#define WIDTH 1

#include "check.cl"

typedef struct {
  __global uint* row;
  ulong height;
} Sink;

INLINE void put(const Sink sink, uint column, uint value) {
  sink.row[column * sink.height] = value;
}

#include "poseidon2.cl"

// The records pass through local memory, so that reads are coalesced too. `rows` is a power of two.
KERNEL rearrange(TRACE_PARAMETERS) {
  __local uint staged[kStagedWords];
  __global const Layout* const layout = layouts + which;
  const uint used = layout->used_words, stride = used | 1;
  const ulong first = (ulong)get_group_id(0) * rows;
  const uint real_rows = (uint)min(sub_sat(count, first), (ulong)rows);
  const uint all_rows = (uint)min(height - first, (ulong)rows);

  __global const uint* const from = records + records_offset + first * layout->record_words;
  const uint reciprocal = (1u << 20) / used + 1;  // Exact for indexes this small.
  for (uint i = get_local_id(0); i < real_rows * used; i += GROUP) {
    const uint row = i * reciprocal >> 20, word = i - row * used;
    staged[row * stride + word] = from[row * layout->record_words + word];
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint rows_log2 = 31 - clz(rows);
  for (uint i = get_local_id(0); i < rows * layout->width; i += GROUP) {
    const uint c = i >> rows_log2, row = i & (rows - 1);
    uint value = 0;
    if (row < real_rows) {
      const Column column = layout->columns[c];
      __local const uint* const record = staged + row * stride;
      value =
          cell(column, record[column.word], record[layout->selector_word] & layout->selector_mask);
    }
    if (row < all_rows) output[output_offset + c * height + first + row] = value;
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  TAKE_SAMPLES();
}

KERNEL permute(TRACE_PARAMETERS) {
  const ulong row = get_global_id(0);
  if (row < height) {
    uint state[16];
    EACH(i, 16) state[i] = row < count ? records[records_offset + 32 * row + i] : 0;
    poseidon2_row((Sink){output + output_offset + row, height}, state, round_constants);
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  TAKE_SAMPLES();
}
