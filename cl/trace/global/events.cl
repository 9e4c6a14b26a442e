// Reading and hashing events.
#pragma once

#include "septic.cl"

// The rows in a vector's lanes. Lanes from `size` on repeat the last one.
typedef struct {
  uint size;
  uint rows[WIDTH];
} Handful;

// An event's words are plain integers, and not in Montgomery form.
typedef struct {
  felts words[kEventWords];
} Event;

LARGE_FUNCTION Event gather_events(__global const uint* events, const Handful* taken) {
  Event event;
  LANES(lane) {
    __global const uint* const from = events + (ulong)taken->rows[lane] * kEventWords;
    EACH(i, kEventWords) LANE(event.words[i], lane) = from[i];
  }
  return event;
}

INLINE felts kind_of(const Event* event) { return event->words[8] >> 8 & 0xff; }
INLINE flags is_receive(felts last_word) { return (last_word & 0xff) != 0; }

// The x that the event has at this offset. It can write the message's and the permutation's
// columns.
LARGE_FUNCTION Septic hash_event(const bool writes, const Sink sink, const Event* event,
                                 felts offset, __constant Tables* tables) {
  felts state[16];
  EACH(i, 16) state[i] = i < 8 ? from_integer(event->words[i % 8]) : 0;
  if (writes) EACH(i, 8) put(sink, kMessageColumn + i, state[i]);
  state[0] = add(state[0], from_integer(kind_of(event) << 24));
  state[7] = add(state[7], from_integer(offset << 16));
  Sink permutation = sink;
  permutation.row += kPermutationColumn * sink.height;
  traced_poseidon2(writes, permutation, state, &tables->poseidon2);
  Septic x;
  COEFFICIENTS(i) x.c[i] = state[i];
  return x;
}
