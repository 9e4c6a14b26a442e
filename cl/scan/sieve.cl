// The CPU shape's filter for few triggers. As in Hyperscan's Teddy, byte shuffles look up a whole
// vector of text at once, by the halves of its bytes.
#pragma once

#include "bytes.cl"
#include "confirm.cl"

#ifdef HAS_SHUFFLES

#define STRIDE 8  // The first pass takes so many vectors at a time.
#define STRIDE_BYTES (STRIDE * LANES)
#define MOST_HITS 256
// Prefetching gains up to a third on text in memory, and loses a twentieth on text that is in a
// cache.
#define CACHED_BYTES (16 << 20)

// For the window that starts at each lane, returns the groups that a probe's table rejects. `shift`
// is 0 for low halves, and 4 for high ones.
INLINE Bytes rejects(Bytes table, __global const uchar* bytes, ushort shift) {
  return look_up(table, BITS_AS(Bytes, AS_PAIRS(load_bytes(bytes)) >> shift) & (uchar)0x0f);
}

// Adds what the probes from `probe` to `end` reject in a stride.
INLINE void probe_stride(__global const Probe* probe, __global const Probe* end, ushort shift,
                         __global const uchar* windows, Bytes* rejected) {
  ROLLED for (; probe != end; ++probe) {
    const Bytes table = load_bytes(probe->rejects);
    __global const uchar* const bytes = windows + probe->place;
    UNROLLED for (size_t v = 0; v < STRIDE; ++v) {
      rejected[v] |= rejects(table, bytes + v * LANES, shift);
    }
  }
}

// Moves `at` on to a stride in which some windows pass the first probes, or else past `end`.
// Returns a bit for each vector that has such a window.
OUT_OF_LINE ulong next_stride(__global const Sieve* sieve, __global const uchar* text, uint* at,
                              uint end, bool is_large) {
  // The probes that it always makes stay in registers.
  Bytes tables[kLeastLows];
  __global const uchar* places[kLeastLows];
  UNROLLED for (uint p = 0; p < kLeastLows; ++p) {
    tables[p] = load_bytes(sieve->lows[p].rejects);
    places[p] = text + sieve->lows[p].place;
  }
  size_t next = *at;
  for (; next < end; next += STRIDE_BYTES) {
    if (is_large) {
      UNROLLED for (uint line = 0; line < STRIDE_BYTES; line += 64) {
        PREFETCH((size_t)text + next + 4096 + line);
      }
    }
    Bytes rejected[STRIDE];
    UNROLLED for (size_t v = 0; v < STRIDE; ++v) {
      rejected[v] = SPLAT(Bytes, 0);
      UNROLLED for (uint p = 0; p < kLeastLows; ++p) {
        rejected[v] |= rejects(tables[p], places[p] + next + v * LANES, 0);
      }
    }
    probe_stride(sieve->lows + kLeastLows, sieve->lows + sieve->first_lows, 0, text + next,
                 rejected);
    probe_stride(sieve->highs, sieve->highs + sieve->first_highs, 4, text + next, rejected);
    Bytes everywhere = rejected[0];
    UNROLLED for (uint v = 1; v < STRIDE; ++v) everywhere &= rejected[v];
    if (open_lanes(everywhere) == 0) continue;
    ulong vectors = 0;
    UNROLLED for (uint v = 0; v < STRIDE; ++v) {
      vectors |= (ulong)(open_lanes(rejected[v]) != 0) << v;
    }
    *at = next;
    return vectors;
  }
  *at = next;
  return 0;
}

// Returns how many windows of this vector pass all probes.
INLINE uint search_vector(Search* s, uint first) {
  Bytes rejected = SPLAT(Bytes, 0);
  UNROLLED for (uint p = 0; p < kPlaces; ++p) {
    __global const Probe* const low = s->filter->sieve.lows + p;
    __global const Probe* const high = s->filter->sieve.highs + p;
    rejected |= rejects(load_bytes(low->rejects), s->text.bytes + first + low->place, 0);
    rejected |= rejects(load_bytes(high->rejects), s->text.bytes + first + high->place, 4);
  }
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
  if (sieve->first_lows == 0) return s->tile_begin;
  uint at = skip_settled(s, s->tile_begin);
  // One probe's loads are then aligned. To see a few windows again does no harm.
  if (at < s->tile_end)
    at -= min(at, (uint)((size_t)(s->text.bytes + at + sieve->lows[0].place) % LANES));
  const uint end = min(s->tile_end, s->size - min(s->size, (uint)(kPlaces + STRIDE_BYTES)));
  for (uint hits = 0; at < end && hits < MOST_HITS;) {
    ulong vectors = next_stride(sieve, s->text.bytes, &at, end, s->size > CACHED_BYTES);
    if (vectors == 0) break;
    uint found = 0;
    while (vectors != 0) found += search_vector(s, at + LANES * take_bit(&vectors));
    hits += found;
    at += STRIDE_BYTES;
    if (found != 0 && at < end) at = skip_settled(s, at);
  }
  return at;
}

#else
INLINE uint sieve_tile(Search* s) { return s->tile_begin; }
#endif
