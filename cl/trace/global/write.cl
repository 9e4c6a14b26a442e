// The last launch, for both shapes, writes the whole trace, the summary and the samples.
#pragma once

#include "events.cl"

LARGE_FUNCTION void put_event(__global const uint* events, __global const uint* found,
                              const Sink sink, uint row, uint count, __constant Tables* tables) {
  Handful taken;
  LANES(lane) taken.rows[lane] = min(row + lane, count - 1);
  const Event event = gather_events(events, &taken);
  const flags receives = is_receive(event.words[8]);
  put(sink, kKindColumn, from_integer(kind_of(&event)));
  put(sink, kLimbsColumn, from_integer(event.words[0] & 0xffff));
  put(sink, kLimbsColumn + 1, from_integer(event.words[0] >> 16 & 0xff));
  put(sink, kIsRealColumn, (felts)ONE);
  put(sink, kIsReceiveColumn, receives ? (felts)ONE : (felts)0);
  put(sink, kIsSendColumn, receives ? (felts)0 : (felts)ONE);
  put(sink, kIndexColumn, from_integer(row + LANE_NUMBERS));

  found += place_in_tiles(row, kFoundWords);
  const felts offset = load(found + kFoundOffset * kTilePoints);
  const felts range = load(found + kFoundScalar * kTilePoints);
  put(sink, kOffsetColumn, from_integer(offset));
  ROLLED for (uint i = 0; i < 4; ++i) {
    put(sink, kRangeBytesColumn + i, from_integer(range >> 8 * i & 0xff));
  }
  const Septic x = hash_event(true, sink, &event, offset, tables);
  COEFFICIENTS(i) put(sink, kPointColumn + i, x.c[i]);
  ROLLED for (uint i = 0; i < kDegree; ++i) {
    put(sink, kPointColumn + kDegree + i, load(found + (kFoundValue + i) * kTilePoints));
  }
}

LARGE_FUNCTION void put_sums(__global const uint* sums, const Sink sink, uint row, uint count) {
  __global const uint* const before = sums + place_in_tiles(row, kPointWords);
  __global const uint* const next = sums + place_in_tiles(min(row + WIDTH, count), kPointWords);
  ROLLED for (uint w = 0; w < kPointWords; ++w) {
    const felts words = load(before + w * kTilePoints);
    put(sink, kSumBeforeColumn + w, words);
    put(sink, kSumAfterColumn + w, shift_in(words, next[w * kTilePoints]));
  }
}

INLINE uint summary_word(__global const uint* bins, __global const uint* digest, uint w) {
  if (w >= kPointWords) return bins[w - kPointWords];
  felts word = to_integer((felts)digest[w * kTilePoints]);
  return LANE(word, 0);
}

// The summary goes into the ledger too, after the sampled rows.
KERNEL write_trace(__global const uint* work, ulong sums_offset, ulong found_offset,
                   __global uint* summary, ulong summary_offset, __constant Tables* tables,
                   TRACE_PARAMETERS) {
  __global const uint* const sums = work + sums_offset;
  __global uint* const trace = output + output_offset;
  const ulong begin = (ulong)get_group_id(0) * rows;
  const ulong end = min(begin + rows, height);
  const ulong padding_begin = max(begin, min(count, end));
  const uint item = get_local_id(0);

  ROLLED for (ulong row = begin + item * WIDTH; row < padding_begin; row += GROUP * WIDTH) {
    const Sink sink = real_rows_at(trace, height, count, row);
    put_event(records + records_offset, work + found_offset, sink, (uint)row, (uint)count, tables);
    put_sums(sums, sink, (uint)row, (uint)count);
  }
  ROLLED for (uint column = 0; column < kWidth && padding_begin < end; ++column) {
    const uint word = tables->padding_row[column];
    for (ulong row = padding_begin + item; row < end; row += GROUP)
      trace[column * height + row] = word;
  }
  if (get_group_id(0) == 0) {
    const uint sample_words = kEventWords + kWidth;
    __global uint* const copy = ledger + samples_offset + kSampledRows * sample_words;
    ROLLED for (uint w = item; w < kSummaryWords; w += GROUP) {
      const uint word = summary_word(work, sums + place_in_tiles((uint)count, kPointWords), w);
      summary[summary_offset + w] = word;
      copy[w] = word;
    }
  }
  if (item == 0) SIGN_RECEIPT(1);
  END_WRITING();
  TAKE_SAMPLES();
}
