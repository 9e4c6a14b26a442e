// The two steps from an event to its point. Each shape decides which events take a step together.
#pragma once

#include "../../common/receipts.cl"
#include "events.cl"

// A work-group finds the points of `rows` events, and adds their lookups to the bins at the start
// of `work`. Offsets are in words.
#define SEARCH_PARAMETERS                                                                         \
  __global const uint *records, ulong records_offset, uint count, uint rows, __global uint *work, \
      ulong points_offset, ulong found_offset, __constant Tables *tables, RECEIPT_PARAMETERS

typedef struct {
  __global const uint* events;
  __global uint* points;
  __global uint* found;
} Search;

INLINE __global uint* point_word(const Search search, uint row, uint word) {
  return search.points + place_in_tiles(row, kPointWords) + word * kTilePoints;
}

INLINE __global uint* found_word(const Search search, uint row, uint word) {
  return search.found + place_in_tiles(row, kFoundWords) + word * kTilePoints;
}

// x^3 + 45x + 41z^3, which is y^2 on the curve.
INLINE Septic curve_at(const Septic x) {
  Septic value = septic_multiply(septic_add(septic_square(x), septic_constant(SMALL(45))), x);
  value.c[3] = add(value.c[3], SMALL(41));
  return value;
}

// Whether the event stays at its offset. The last offset always does, so that the search ends even
// on a faulty device.
INLINE bool settles(const Search search, uint row, bool has_passed) {
  __global uint* const offset = found_word(search, row, kFoundOffset);
  if (has_passed || *offset >= kLastOffset) return true;
  ++*offset;
  return false;
}

// Returns a bit for each lane whose offset gives a square. The others move on to their next offset.
LARGE_FUNCTION uint try_offsets(const Search search, const Handful* taken,
                                __constant Tables* tables) {
  const Event event = gather_events(search.events, taken);
  felts offset;
  LANES(lane) LANE(offset, lane) = *found_word(search, taken->rows[lane], kFoundOffset);
  const Sink nowhere = {0, 0};
  Septic x = hash_event(false, nowhere, &event, offset, tables);
  Septic square = curve_at(x);
  felts norm = norm_of(square, tables);
  felts passes = is_square(norm) ? (felts)1 : (felts)0;

  uint passed = 0;
  LANES(lane) {
    const uint row = taken->rows[lane];
    if (lane < taken->size && settles(search, row, LANE(passes, lane))) {
      COEFFICIENTS(i) * point_word(search, row, i) = LANE(x.c[i], lane);
      COEFFICIENTS(i) * found_word(search, row, kFoundValue + i) = LANE(square.c[i], lane);
      *found_word(search, row, kFoundScalar) = LANE(norm, lane);
      passed |= 1u << lane;
    }
  }
  return passed;
}

// Returns a bit for each lane whose root is in range, as all but one in 127 are. An event that is
// received takes the root whose last coefficient is small, and one that is sent takes the other.
LARGE_FUNCTION uint take_roots(const Search search, const Handful* taken,
                               __constant Tables* tables) {
  Septic square;
  felts norm, last_word;
  LANES(lane) {
    const uint row = taken->rows[lane];
    COEFFICIENTS(i) LANE(square.c[i], lane) = *found_word(search, row, kFoundValue + i);
    LANE(norm, lane) = *found_word(search, row, kFoundScalar);
    LANE(last_word, lane) = search.events[(ulong)row * kEventWords + kEventWords - 1];
  }
  Septic y = septic_root(square, norm, tables);
  const felts last = to_integer(y.c[kDegree - 1]);
  felts range = min(last, PRIME - last) - 1;
  const flags is_small = last <= (uint)kLargestLastCoefficient;
  COEFFICIENTS(i) y.c[i] = is_receive(last_word) == is_small ? y.c[i] : negate(y.c[i]);

  uint passed = 0;
  LANES(lane) {
    const uint row = taken->rows[lane];
    if (lane < taken->size && settles(search, row, LANE(range, lane) < kLargestLastCoefficient)) {
      COEFFICIENTS(i) * point_word(search, row, kDegree + i) = LANE(y.c[i], lane);
      COEFFICIENTS(i) * found_word(search, row, kFoundValue + i) = LANE(y.c[i], lane);
      *found_word(search, row, kFoundScalar) = LANE(range, lane);
      passed |= 1u << lane;
    }
  }
  return passed;
}

// A row has five lookups. They stay within the bins even on a faulty device.
INLINE uint bin_of(const Search search, uint row, uint lookup) {
  const uint range = *found_word(search, row, kFoundScalar);
  if (lookup < 3) return range >> 8 * lookup & 0xff;
  return lookup == 3 ? 256 + (range >> 24 & 63) : *found_word(search, row, kFoundOffset) & 0xff;
}
