// The CPU shape: a vector holds one word of 16 rows, which is a cache line of a column.
#define WIDTH 16

#include "../common/transposes.cl"
#include "cell.cl"
#include "check.cl"
#include "poseidon2.cl"

// The rows that are transposed before their columns are written, in vectors.
#define TILE 4
// How far ahead records are prefetched, in words.
#define AHEAD 2048

// Four consecutive words of 16 records, into a vector for each word, `gap` vectors apart.
INLINE void transpose_four(__global const uint* from, size_t stride, uint16* to, uint gap) {
  uint16 r[4];
  EACH(i, 4) {
    r[i] = (uint16)(LOAD_VECTOR(uint, 4, from + i * stride),
                    LOAD_VECTOR(uint, 4, from + (i + 4) * stride),
                    LOAD_VECTOR(uint, 4, from + (i + 8) * stride),
                    LOAD_VECTOR(uint, 4, from + (i + 12) * stride));
  }
  transpose_within_quarters(r);
  EACH(i, 4) to[i * gap] = r[i];
}

// As transpose_four, for whole records of a few words, which fill whole vectors. With a constant
// `stride` the compiler finds shorter shuffles.
INLINE void transpose_narrow(__global const uint* from, const uint stride, uint16* to, uint gap) {
  union {
    uint16 vectors[5];
    uint words[5 * 16];
  } in, out;
  EACH(i, 5) if (i < stride) in.vectors[i] = LOAD_VECTOR(uint, 16, from + 16 * i);
  EACH(i, 5 * 16) if (i < 16 * stride) out.words[i % stride * 16 + i / stride] = in.words[i];
  EACH(i, 5) if (i < stride) to[i * gap] = out.vectors[i];
}

// As transpose_four, for records of `fours` times four words. Every fourth record then starts at
// the same lane of a vector, so whole vectors can be loaded.
INLINE void transpose_aligned(__global const uint* from, const uint fours, uint16* to) {
  uint16 pieces[4 * 5];
  EACH(m, 5) if (m < fours) {
    EACH(i, 4) pieces[4 * m + i] = LOAD_VECTOR(uint, 16, from + 16 * (m + i * fours));
    transpose_quarters(pieces + 4 * m, 1);
  }
  EACH(m, 5) if (m < fours) {
    uint16 r[4];
    EACH(i, 4) r[i] = pieces[i * fours + m];
    transpose_within_quarters(r);
    EACH(i, 4) to[(4 * m + i) * TILE] = r[i];
  }
}

// The first `used` words of 16 records from `row`, with zeros for those that do not exist. `to` has
// room for `used` rounded up to four.
INLINE void transpose(__global const uint* records, ulong count, uint stride, uint used, ulong row,
                      uint16* to, uint gap) {
  __global const uint* const from = records + row * stride;
  // Reading in fours may pass the end of a record, so there must be another.
  if (row + 16 < count) {
    for (uint word = 0; word < used; word += 4)
      transpose_four(from + word, stride, to + word * gap, gap);
    return;
  }
  for (uint word = 0; word < used; ++word) {
    to[word * gap] = 0;
    for (uint i = 0; i < 16 && row + i < count; ++i)
      ((uint*)(to + word * gap))[i] = from[i * stride + word];
  }
}

// For a tile whose rows all have records: the choices are made once for each column.
INLINE void put_full_column(const Sink sink, uint c, const Column column, const uint16* words,
                            const uint16* selectors, uint selector_mask) {
  uint16 values[TILE];
  EACH(v, TILE) values[v] = words[v];
  if (column.operation != kCopy || column.when != kAlways) {
    EACH(v, TILE)
    values[v] = cell(column.operation, column.when, column.otherwise, values[v],
                     selectors[v] & selector_mask);
  }
  __global uint* const to = sink.row + c * sink.height;
  if (sink.streams) {
    EACH(v, TILE) STREAM(values[v], (__global uint16*)to + v);
  } else {
    EACH(v, TILE) STORE_VECTOR(uint, 16, values[v], to + 16 * v);
  }
}

// This is out of line, so that the values for the audit take no register from its loops.
OUT_OF_LINE void rearrange_rows(__global const uint* records, ulong count,
                                __global const Layout* layout, __global uint* output, ulong height,
                                ulong begin, ulong end) {
  const uint stride = layout->record_words, used = layout->used_words, width = layout->width;
  const uint selector_word = layout->selector_word, selector_mask = layout->selector_mask;
  const uint line_gap = used <= 16 && stride == 32 ? 32 : 16;  // Between the lines that are read.
  uint16 tile[kMaxRecordWords * TILE];                         // TILE vectors for each word.

  ulong row = begin;
  // The base ALU's events are copied as they are, and are too small to pay for a tile.
  for (; stride == 3 && row < end && row + 16 < count; row += 16) {
    uint16 columns[3];
    transpose_narrow(records + 3 * row, 3, columns, 1);
    Sink sink = sink_at(output, height, 3, row);
    sink.rows = 16;
    EACH(c, 3) put(sink, c, columns[c]);
  }
  for (; row < end && row + 16 * TILE < count; row += 16 * TILE) {
    for (uint v = 0; v < TILE; ++v) {
      __global const uint* const from = records + (row + 16 * v) * stride;
      for (uint word = 0; word < 16 * stride; word += line_gap) PREFETCH(from + AHEAD + word);
      if (stride == 4) {
        transpose_narrow(from, 4, tile + v, TILE);
      } else if (stride == 5) {
        transpose_narrow(from, 5, tile + v, TILE);
      } else if (stride == 8) {
        transpose_aligned(from, 2, tile + v);
      } else if (stride == 20) {
        transpose_aligned(from, 5, tile + v);
      } else {
        for (uint w = 0; w < used; w += 4)
          transpose_four(from + w, stride, tile + w * TILE + v, TILE);
      }
    }
    const Sink sink = sink_at(output, height, width, row);
    for (uint c = 0; c < width; ++c) {
      const Column column = layout->columns[c];
      put_full_column(sink, c, column, tile + column.word * TILE, tile + selector_word * TILE,
                      selector_mask);
    }
  }

  // The last records, and the padding.
  for (; row < end; row += 16) {
    const Sink sink = sink_at(output, height, width, row);
    if (row >= count) {
      for (uint c = 0; c < width; ++c) put(sink, c, 0);
      continue;
    }
    transpose(records, count, stride, used, row, tile, TILE);
    const uint16 lanes = (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const uint16 real = as_uint16(lanes < (uint)min(count - row, 16UL));
    for (uint c = 0; c < width; ++c) {
      const Column column = layout->columns[c];
      put(sink, c,
          real & cell(column.operation, column.when, column.otherwise, tile[column.word * TILE],
                      tile[selector_word * TILE] & selector_mask));
    }
  }
  END_STREAMING();
}

KERNEL rearrange(RECURSION_PARAMETERS) {
  SIGN_LAUNCH();
  ENTER_GATE();
  const ulong begin = GROUP_ID * rows;
  rearrange_rows(records + records_offset, count, layouts + which, output + output_offset, height,
                 begin, min(begin + rows, height));
  TAKE_SAMPLES();
  LEAVE_GATE();
}

OUT_OF_LINE void permute_rows(__global const uint* records, ulong count,
                              __constant Poseidon2Constants* round_constants, __global uint* output,
                              ulong height, uint width, ulong begin, ulong end) {
  for (ulong row = begin; row < end; row += 16) {
    uint16 input[16], state[16];
    transpose(records, count, 32, 16, row, input, 1);
    EACH(i, 16) {
      PREFETCH(records + 32 * (row + 16 + i));
      state[i] = input[i];
    }
    traced_poseidon2(true, sink_at(output, height, width, row), state, round_constants);
  }
  END_STREAMING();
}

KERNEL permute(RECURSION_PARAMETERS) {
  SIGN_LAUNCH();
  ENTER_GATE();
  const ulong begin = GROUP_ID * rows;
  permute_rows(records + records_offset, count, round_constants, output + output_offset, height,
               layouts[which].width, begin, min(begin + rows, height));
  TAKE_SAMPLES();
  LEAVE_GATE();
}
