// Confirms a hit of the filter, and marks it. Both shapes use this.
#pragma once

#include "marks.cl"
#include "nfa.cl"

// Walks a DFA over the bytes from `at` to the region's edge, and then over the edge if it is real.
INLINE uint walk_dfa(Search* s, __global const RuleHeader* rule, size_t state, int at,
                     int direction) {
  __global const ushort* const cells = s->cells + rule->dfa;
  const size_t classes = rule->classes;
  const uint count = direction > 0 ? s->text.end - at : at + 1 - s->text.begin;
  const uint most = min(count, s->budget);
  uint steps = 0;
  while (state >= kFirstState && steps < most) {
    // Each step waits for the last, so all that does not depend on it is worked out beside it.
    const size_t column = rule->class_of[byte_at(&s->text, at)];
    state = (cells + column)[state * classes];
    ++steps;
    at += direction;
  }
  s->budget -= steps;
  if (state < kFirstState) return state;
  if (steps < count) return kGaveUp;
  if (!(direction > 0 ? s->has_end : s->has_start)) return kRejected;
  state = cells[state * classes + classes - 1];
  return state < kFirstState ? state : kRejected;
}

// Makes the same walk with the NFA, from a position that is to take the symbol at `at`.
INLINE uint walk_nfa(Search* s, __global const RuleHeader* rule, uint position, int at,
                     int direction) {
  if (rule->words > kWalkSetWords) return kGaveUp;
  if (s->share == NO_SHARE) s->share = atomic_inc(&s->launch->shares_taken);
  if (s->share >= s->shares) return kGaveUp;
  const Nfa nfa = {s->nfa_words + (direction > 0 ? rule->nfa : rule->reversed_nfa), rule->words};
  __global ulong* const live = s->scratch + s->share * kWalkShareWords;
  __global ulong* const nothing = live + nfa.words;
  __global ulong* const spare = nothing + nfa.words;
  ROLLED for (uint w = 0; w < 3 * nfa.words; ++w) live[w] = 0;

  if (direction < 0) position = rule->positions - 1 - position;
  const uint word = position / 64;
  const ulong takers = takers_of(nfa, class_at(&s->text, rule, at))[word];
  live[word] = takers & (ulong)1 << position % 64;
  if (live[word] & ((__global const NfaWord*)nfa.data)[word].last) return kAccepted;

  const uint cost = cost_of_step(nfa);
  const int last = direction > 0 ? s->text.end - 1 + s->has_end : s->text.begin - s->has_start;
  for (uint outcome = IS_LIVE; outcome != 0 && at != last;) {
    s->budget -= min(cost, s->budget);
    if (s->budget == 0) return kGaveUp;
    at += direction;
    outcome = advance(nfa, class_at(&s->text, rule, at), live, nothing, spare);
    if (outcome & HAS_MATCHED) return kAccepted;
  }
  return kRejected;
}

// A match passes through the trigger's position at this symbol if both walks from it accept.
INLINE uint walk_both_ways(Search* s, __global const Trigger* trigger, int at) {
  __global const RuleHeader* const rule = s->headers + trigger->rule;
  // In a short region, walks are over sooner than anything else could begin.
  const uint has_spares = is_in_long_region(s) ? trigger->has_spares : 0;
  const ulong rule_bit = (ulong)has_spares << trigger->rule % 64;
  const uint budget_before = s->budget;
  uint outcome = s->costly_rules & rule_bit ? kGaveUp : kAccepted;
  ROLLED for (int direction = 1; direction >= -1 && outcome == kAccepted; direction -= 2) {
    const uint state = direction > 0 ? trigger->forward : trigger->backward;
    const int from = direction > 0 ? max(at, s->text.begin) : at - 1;
    outcome = walk_dfa(s, rule, state, from, direction);
    // A rule whose DFA is complete gives up only for lack of budget, and has no reversed NFA.
    if (outcome == kGaveUp && s->budget != 0) {
      outcome = walk_nfa(s, rule, trigger->position, at, direction);
    }
  }
  if (outcome != kRejected) return outcome;
  s->patience -= min(s->patience, has_spares * (budget_before - s->budget));
  if (s->patience != 0) return kRejected;
  s->patience = PATIENCE;
  s->costly_rules |= rule_bit;
  return kGaveUp;
}

INLINE void confirm_trigger(Search* s, __global const Trigger* trigger, int at) {
  const uint place = max(at, s->text.begin);
  if (s->is_postponed || is_settled(s, trigger->rule, place)) return;
  if (s->locates && is_covered(s, trigger->rule, place)) return;

  // The host reads the text at a mark anyway. So while a rule's hits are matches, few are walked. A
  // GPU's work-item sees too few hits to tell.
  const ulong rule_bit = (ulong)(GROUP == 1 && s->locates) << trigger->rule % 64;
  uint outcome = kAccepted;
  if ((s->trusted_rules & rule_bit) == 0 || ++s->hits_on_trust % 16 == 0) {
    outcome = walk_both_ways(s, trigger, at);
    const ulong accepted = outcome == kAccepted ? rule_bit : 0;
    s->trusted_rules = (s->trusted_rules & ~rule_bit) | (s->accepted_rules & accepted);
    s->accepted_rules = (s->accepted_rules & ~rule_bit) | accepted;
  }
  if (outcome == kRejected) return;
  if (s->locates && is_in_long_region(s)) s->budget -= min(s->budget, (uint)COST_OF_MARK);
  const bool is_sure = outcome == kAccepted && (s->budget != 0 || !s->locates);
  add_mark(s, trigger->rule, place, is_sure);
  // Only settling a pair earns a new budget, which bounds the work. A tile gets further in each
  // round, even if its notes have been lost.
  if (s->budget != 0) return;
  s->budget = BUDGET;
  ++s->renewals;
  if (count_work(s, BUDGET) && s->renewals >= s->next_round) postpone_tile(s);
}

INLINE ulong eight_fit(__global const uchar* bytes, __global const uchar* class_of, ulong classes) {
  ulong fits = 1;
  UNROLLED for (uint i = 0; i < 8; ++i) fits &= classes >> class_of[bytes[i]];
  return fits;
}

// Whether the run behind a trigger's window is there. Numbers and UUIDs are full of shorter runs,
// and this rules those out much sooner than a walk, whose steps wait for each other.
INLINE bool has_run(const Search* s, __global const Trigger* trigger, uint at) {
  const uint begin = at + kPlaces, end = begin + trigger->run_length;
  if (trigger->run_length == 0) return true;
  if (end > s->size) return false;
  __global const uchar* const class_of = s->headers[trigger->rule].class_of;
  ulong fits = 1;
  ROLLED for (uint next = begin; next < end && fits != 0; next += 8) {
    fits = eight_fit(s->text.bytes + min(next, end - 8), class_of, trigger->run_classes);
  }
  return fits != 0;
}

// Whether a trigger is worth its walks here, where the text has these eight bytes.
INLINE bool may_match(const Search* s, __global const Trigger* trigger, ulong bytes, uint at) {
  if ((bytes & trigger->mask) != trigger->value) return false;
  return has_run(s, trigger, at);
}

INLINE uint slot_of(const Search* s, uint bucket, uint at) {
  return SLOT_OF(eight_bytes(s, at) & s->filter->key_masks[bucket], bucket, s->filter->slot_shift);
}

INLINE void confirm_slot(Search* s, uint slot, uint at) {
  const ulong bytes = eight_bytes(s, at);
  const uint end = s->slots[slot + 1];
  s->triggers_tried += end - s->slots[slot];
  for (uint t = s->slots[slot]; t < end; ++t) {
    if (!may_match(s, s->triggers + t, bytes, at)) continue;
    find_region(s, at);
    confirm_trigger(s, s->triggers + t, at);
  }
}

// Filters and confirms one window alone.
INLINE void confirm_place(Search* s, uint at) {
  for (ulong buckets = buckets_of(s, eight_bytes(s, at)); buckets != 0;) {
    confirm_slot(s, slot_of(s, take_bit(&buckets), at), at);
  }
}

// The edges' triggers that apply are those from first_edge to last_edge, which is excluded.
INLINE uint first_edge(const Search* s) { return s->has_start ? 0 : s->filter->start_triggers; }
INLINE uint last_edge(const Search* s) {
  return s->filter->start_triggers + (s->has_end ? s->filter->end_triggers : 0);
}

// Returns the next region from `region` on, of this work-item's, whose edge is in the tile and may
// match trigger `t`. If there is none, it returns the count of regions.
INLINE uint next_edge(Search* s, uint t, uint region) {
  __global const Trigger* const trigger = s->triggers + t;
  const bool is_start = t < s->filter->start_triggers;
  __global const uchar* const class_of = s->headers[trigger->rule].class_of;
  const uint run_end = trigger->run_length != 0 ? kPlaces + trigger->run_length - 1 : 0;
  for (; region < s->regions && s->bounds[region] < s->tile_end; region += GROUP) {
    const uint begin = s->bounds[region], end = s->bounds[region + 1];
    if (begin == end || (is_start ? begin < s->tile_begin : end > s->tile_end)) continue;
    // Short rows have an edge every few bytes, so a look at the end of the run comes before any
    // walk.
    if (run_end == 0 || (begin + run_end <= end && eight_fit(s->text.bytes + begin + run_end - 8,
                                                             class_of, trigger->run_classes))) {
      ++s->triggers_tried;
      return region;
    }
  }
  return s->regions;
}

// Returns this work-item's first region of the tile, or the count of regions if no edge is to be
// tried.
INLINE uint first_region(Search* s, uint item) {
  if (first_edge(s) == last_edge(s) || s->tile_end == s->tile_begin) return s->regions;
  find_region(s, s->tile_begin);
  return s->region + item;
}

// Returns the index of an edge's trigger in the region at hand.
INLINE int edge_of(const Search* s, uint t) {
  return t < s->filter->start_triggers ? s->text.begin - 1 : s->text.end;
}

INLINE void confirm_edges(Search* s, uint item) {
  const uint first = first_region(s, item);
  for (uint t = first_edge(s); t < last_edge(s); ++t) {
    for (uint r = first; (r = next_edge(s, t, r)) < s->regions; r += GROUP) {
      enter_region(s, r);
      confirm_trigger(s, s->triggers + t, edge_of(s, t));
    }
  }
}
