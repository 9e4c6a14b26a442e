// What differs between one row for each work-item and 16 rows in a vector.
#pragma once

#include "../poseidon2.cl"
#include "shared.h"

#if WIDTH == 1
// Large functions are inlined, since a GPU would pass their arguments through scratch memory.
#define LARGE_FUNCTION INLINE
#define LANES(lane) EACH(lane, 1)
#define LANE(variable, lane) (variable)
#define LANE_NUMBERS 0u
#define END_WRITING() barrier(CLK_GLOBAL_MEM_FENCE)

typedef int flags;
INLINE bool any_lane(flags set) { return set; }
INLINE felts load(__global const uint* from) { return *from; }
INLINE void store(felts values, __global uint* to) { *to = values; }
INLINE felts load_every_other(__global const uint* from, bool odd) { return from[odd]; }
INLINE void store_in_turns(felts even, felts odd, __global uint* to) {
  to[0] = even;
  to[1] = odd;
}
INLINE felts shift_in(felts values, uint last) { return last; }

INLINE Sink real_rows_at(__global uint* trace, ulong height, ulong count, ulong row) {
  return (Sink){trace + row, height};
}
#else
// One copy of each large function compiles several times faster, and fits in the cache of code.
#define LARGE_FUNCTION OUT_OF_LINE
#define LANES(lane) ROLLED for (uint lane = 0; lane < 16; ++lane)
#define LANE(variable, lane) (((uint*)&(variable))[lane])
#define LANE_NUMBERS (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define END_WRITING() END_STREAMING()

typedef int16 flags;
INLINE bool any_lane(flags set) { return any(set); }
INLINE felts load(__global const uint* from) { return *(__global const uint16*)from; }
INLINE void store(felts values, __global uint* to) { *(__global uint16*)to = values; }
INLINE felts load_every_other(__global const uint* from, bool odd) {
  const uint16 low = load(from), high = load(from + 16);
  return odd ? (uint16)(low.odd, high.odd) : (uint16)(low.even, high.even);
}
INLINE uint16 in_turns(uint8 even, uint8 odd) {
  uint16 both = 0;
  both.even = even;
  both.odd = odd;
  return both;
}
INLINE void store_in_turns(felts even, felts odd, __global uint* to) {
  store(in_turns(even.lo, odd.lo), to);
  store(in_turns(even.hi, odd.hi), to + 16);
}
INLINE felts shift_in(felts values, uint last) {
  return (uint16)(values.s12345678, values.s9abc, values.sdef, last);
}

INLINE Sink real_rows_at(__global uint* trace, ulong height, ulong count, ulong row) {
  Sink sink = sink_at(trace, height, kWidth, row);
  sink.rows = (uint)min(count - row, 16UL);
  sink.streams &= sink.rows == 16;
  return sink;
}
#endif

// Where element `index` begins, in an array of tiles whose elements have this many words.
INLINE ulong place_in_tiles(uint index, uint words) {
  return (ulong)(index / kTilePoints) * (kTilePoints * words) + index % kTilePoints;
}
