// The CPU shape's filter for few triggers. As in Hyperscan's Teddy, byte shuffles look up a whole
// vector of text at once, by the halves of its bytes.
#pragma once

#include "bytes.cl"
#include "confirm.cl"

#ifdef HAS_SHUFFLES

#define STRIDE 8  // The first pass takes so many vectors at a time.
#define STRIDE_BYTES (STRIDE * LANES)
#define STRETCH 8192  // After so many bytes, it asks whether to go on.

// For the window that starts at each lane of `count` vectors, adds the groups that some probes
// reject. `shift` is 0 for low halves, and 4 for high ones.
INLINE void probe(__global const Probe* probes, size_t probe_count, ushort shift,
                  __global const uchar* windows, Bytes* rejected, uint count) {
  ROLLED for (size_t p = 0; p < probe_count; ++p) {
    const Bytes table = load_bytes(probes[p].rejects);
    __global const uchar* const bytes = windows + probes[p].place;
    // pocl unrolls this before it knows the count.
    UNROLLED for (size_t v = 0; v < STRIDE; ++v) {
      if (v >= count) continue;
      const Pairs pairs = AS_PAIRS(load_bytes(bytes + v * LANES));
      rejected[v] |= look_up(table, BITS_AS(Bytes, pairs >> shift) & (uchar)0x0f);
    }
  }
}

// Moves `at` on to a stride in which some windows pass the first probes, or else to `end`. Returns
// a bit for each vector that has such a window.
OUT_OF_LINE ulong next_stride(__global const Sieve* sieve, __global const uchar* text, uint* at,
                              uint end) {
  for (size_t next = *at; next < end; next += STRIDE_BYTES) {
    Bytes rejected[STRIDE];
    UNROLLED for (uint v = 0; v < STRIDE; ++v) rejected[v] = SPLAT(Bytes, 0);
    probe(sieve->lows, sieve->first_lows, 0, text + next, rejected, STRIDE);
    probe(sieve->highs, sieve->first_highs, 4, text + next, rejected, STRIDE);
    Bytes everywhere = rejected[0];
    UNROLLED for (uint v = 1; v < STRIDE; ++v) everywhere &= rejected[v];
    if (open_lanes(everywhere) == 0) continue;
    ulong vectors = 0;
    UNROLLED for (uint v = 0; v < STRIDE; ++v) vectors |= (ulong)(open_lanes(rejected[v]) != 0)
                                                          << v;
    *at = next;
    return vectors;
  }
  *at = end;
  return 0;
}

// Returns how many windows of this vector pass all probes.
INLINE uint search_vector(Search* s, uint first) {
  Bytes rejected = SPLAT(Bytes, 0);
  probe(s->filter->sieve.lows, kPlaces, 0, s->text.bytes + first, &rejected, 1);
  probe(s->filter->sieve.highs, kPlaces, 4, s->text.bytes + first, &rejected, 1);
  uint hits = 0;
  for (ulong lanes = open_lanes(rejected); lanes != 0; ++hits) {
    const uint at = first + take_bit(&lanes);
    if (at >= s->tile_end) break;
    confirm_place(s, at);
  }
  return hits;
}

// Returns how far it got. It leaves the haystack's last bytes to the tables, and so too a text that
// it finds too much in.
INLINE uint sieve_tile(Search* s) {
  __global const Sieve* const sieve = &s->filter->sieve;
  if (sieve->first_lows + sieve->first_highs == 0) return s->tile_begin;
  uint at = s->tile_begin;
  for (uint hits = 0; at < s->tile_end && hits < STRETCH / 16;) {
    at = skip_settled(s, at);
    if (at >= s->tile_end || at + kPlaces + STRIDE_BYTES > s->size) break;
    // One probe's loads are then aligned. To see a few windows again does no harm.
    at -= min(at, (uint)((size_t)(s->text.bytes + at + sieve->lows[0].place) % LANES));
    const uint room = min(s->size - kPlaces - at, s->tile_end - at + STRIDE_BYTES - 1);
    const uint end = at + min(room, (uint)STRETCH) / STRIDE_BYTES * STRIDE_BYTES;
    hits = 0;
    for (ulong vectors; (vectors = next_stride(sieve, s->text.bytes, &at, end)) != 0;
         at += STRIDE_BYTES) {
      while (vectors != 0) hits += search_vector(s, at + LANES * take_bit(&vectors));
    }
  }
  return at;
}

#else
INLINE uint sieve_tile(Search* s) { return s->tile_begin; }
#endif
