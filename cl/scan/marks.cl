// The list of marks, and notes of what it holds already, which save walks.
//
// A note says that a rule has a mark in some part of the text. The tables of notes are small, so a
// later note may replace it. That costs only another walk, and a mark that the list has twice.
#pragma once

#include "search.cl"

// The first table notes where nothing more is to be learned of a rule: in a region, or to locate,
// in its part in a tile. The second notes its marks in blocks. Regions that share either count
// apart.
INLINE uint settled_part(const Search* s, uint at) {
  return s->region + (s->locates ? at / kTile : 0);
}
INLINE uint block_of(const Search* s, uint at) { return s->region + at / kMarkBytes; }

// A note names its part of the text. A table has a word for each rule at least, so the word's index
// then tells the rule.
INLINE __global uint* note_of(const Search* s, uint table, uint part, uint rule) {
  return s->notes + table * s->note_count + ((part * s->rules + rule) & (s->note_count - 1));
}

INLINE bool is_settled(const Search* s, uint rule, uint at) {
  return peek(note_of(s, 0, settled_part(s, at), rule)) == settled_part(s, at) + 1;
}

INLINE uint name_of_place(const Search* s, uint at) { return 1 + at + kMarkBytes * s->region; }

// Whether the rule has a mark in this block, and not behind `at`.
INLINE bool is_covered(const Search* s, uint rule, uint at) {
  return name_of_place(s, at) - peek(note_of(s, 1, block_of(s, at), rule)) <= at % kMarkBytes;
}

INLINE void add_mark(Search* s, uint rule, uint at, bool is_sure) {
  const uint index = atomic_inc(s->checks ? &s->launch->known_count : s->mark_count);
  if (index >= (s->checks ? (uint)kKnownRegions : s->most_marks)) {
    postpone_tile(s);
    return;
  }
  const Mark mark = {s->region, rule, is_sure ? at : at + UNSURE_MARK};
  (s->checks ? s->launch->known_marks : s->marks)[index] = mark;
  if (s->locates && is_sure) {
    poke(note_of(s, 1, block_of(s, at), rule), name_of_place(s, at));
  } else {
    poke(note_of(s, 0, settled_part(s, at), rule), settled_part(s, at) + 1);
  }
}

// Returns the end of the region at `at` if all rules are settled there, and otherwise `at`.
INLINE uint skip_settled(Search* s, uint at) {
  find_region(s, at);
  for (uint rule = 0; rule < s->rules; ++rule) {
    if (!is_settled(s, rule, at)) return at;
  }
  return s->text.end;
}
