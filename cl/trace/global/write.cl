// The last launch, for both shapes, writes the whole trace, the summary and the samples.
#pragma once

#include "events.cl"
#include "sweep.cl"

// Returns the event's point.
LARGE_FUNCTION Point put_event(__global const uint* events, __global const uint* found,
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
  Point point;
  point.x = hash_event(true, sink, &event, offset, tables);
  COEFFICIENTS(i) point.y.c[i] = load(found + (kFoundValue + i) * kTilePoints);
  COEFFICIENTS(i) put(sink, kPointColumn + i, point.x.c[i]);
  // y is loaded again, since indexing `point` in this loop, or unrolling it, would spill on a GPU.
  ROLLED for (uint i = 0; i < kDegree; ++i) {
    put(sink, kPointColumn + kDegree + i, load(found + (kFoundValue + i) * kTilePoints));
  }
  return point;
}

// The loop is rolled, since a GPU's compiler would keep every column's offset in registers.
LARGE_FUNCTION void put_sums(__global const uint* sums, const Sink sink, uint row, uint count) {
  __global const uint* const before = sums + place_in_tiles(row, kPointWords);
  __global const uint* const next = sums + place_in_tiles(min(row + WIDTH, count), kPointWords);
  ROLLED for (uint w = 0; w < kPointWords; ++w) {
    const felts words = load(before + w * kTilePoints);
    put(sink, kSumBeforeColumn + w, words);
    put(sink, kSumAfterColumn + w, shift_in(words, next[w * kTilePoints]));
  }
}

// The two points that are added lie on one line with the opposite of their sum. One coefficient of
// that equation takes a few multiplications, and a wrong word passes it with odds of 1 in 2^31.
INLINE flags is_wrong_sum(const Point before, const Point point, const Point after) {
  const Septic rise = septic_subtract(point.y, before.y);
  const Septic run = septic_subtract(point.x, before.x);
  return constant_of_product(rise, septic_subtract(before.x, after.x)) !=
         constant_of_product(run, septic_add(before.y, after.y));
}

// Whether, in any real row, the sum after the point does not follow from the sum before it.
LARGE_FUNCTION bool has_wrong_step(__global const uint* sums, const Point point, uint row,
                                   uint count) {
  __global const uint* const own = sums + place_in_tiles(row, kPointWords);
  __global const uint* const next = sums + place_in_tiles(min(row + WIDTH, count), kPointWords);
  Point before, after;
  COEFFICIENTS(i) {
    before.x.c[i] = load(own + i * kTilePoints);
    before.y.c[i] = load(own + (kDegree + i) * kTilePoints);
    after.x.c[i] = shift_in(before.x.c[i], next[i * kTilePoints]);
    after.y.c[i] = shift_in(before.y.c[i], next[(kDegree + i) * kTilePoints]);
  }
  return any_lane(is_wrong_sum(before, point, after) && row + LANE_NUMBERS < count);
}

// Padding rows have SP1's starting point as their sum before.
INLINE bool has_wrong_start(__global const uint* sums, __constant Tables* tables) {
  bool is_wrong = false;
  ROLLED for (uint w = 0; w < kPointWords; ++w) {
    is_wrong |= sums[w * kTilePoints] != tables->padding_row[kSumBeforeColumn + w];
  }
  return is_wrong;
}

INLINE uint summary_word(__global const uint* bins, __global const uint* digest, uint w) {
  if (w >= kPointWords) return bins[w - kPointWords];
  felts word = to_integer((felts)digest[w * kTilePoints]);
  return LANE(word, 0);
}

// The summary goes into the ledger too, after the sampled rows. A wrong step of the running sum
// signs once too often, so that the host finds the receipt wrong.
KERNEL write_trace(__global const uint* work, ulong sums_offset, ulong found_offset,
                   __global uint* summary, ulong summary_offset, __constant Tables* tables,
                   TRACE_PARAMETERS) {
  SIGN_LAUNCH();
  const bool is_inside = ENTERS_GATE();
  __global const uint* const sums = work + sums_offset;
  __global uint* const trace = output + output_offset;
  const ulong begin = GROUP_ID * rows;
  const ulong end = is_inside ? min(begin + rows, height) : begin;
  const ulong padding_begin = max(begin, min(count, end));
  const uint item = get_local_id(0);

  ROLLED for (ulong row = begin + item * WIDTH; row < padding_begin; row += GROUP * WIDTH) {
    const Sink sink = real_rows_at(trace, height, count, row);
    const Point point = put_event(records + records_offset, work + found_offset, sink, (uint)row,
                                  (uint)count, tables);
    put_sums(sums, sink, (uint)row, (uint)count);
    if (has_wrong_step(sums, point, (uint)row, (uint)count)) SIGN_RECEIPT(1);
  }
  ROLLED for (uint column = 0; column < kWidth && padding_begin < end; ++column) {
    const uint word = tables->padding_row[column];
    for (ulong row = padding_begin + item; row < end; row += GROUP)
      trace[column * height + row] = word;
  }
  if (is_inside && GROUP_ID == 0) {
    if (item == 0 && has_wrong_start(sums, tables)) SIGN_RECEIPT(1);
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
  if (is_inside) TAKE_SAMPLES();
  LEAVE_GATE();
}
