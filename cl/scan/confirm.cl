// Confirms a hit of the filter, and sets its bit in the result. Both shapes use this.
#pragma once

#include "nfa.cl"
#include "search.cl"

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
INLINE void confirm_trigger(Search* s, __global const Trigger* trigger, int at) {
  __global uint* const found = s->results + 1 + s->region * s->row_words + trigger->rule / 32;
  __global uint* const settled = found + s->regions * s->row_words;
  const uint bit = 1u << (trigger->rule % 32);
  if (peek(settled) & bit) return;

  __global const RuleHeader* const rule = s->headers + trigger->rule;
  const ulong rule_bit = (ulong)trigger->has_spares << trigger->rule % 64;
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
  if (outcome == kRejected) {
    s->patience -= min(s->patience, trigger->has_spares * (budget_before - s->budget));
    if (s->patience != 0) return;
    s->patience = PATIENCE;
    s->costly_rules |= rule_bit;
  }
  // Only settling a pair earns a new budget, which bounds the work. So a tile that is postponed
  // here has got further than in the round before. Its other walks get no budget, and end at once.
  if (s->budget == 0) {
    if (s->is_postponed) return;
    if (count_work(s, BUDGET)) {
      postpone_tile(s);
    } else {
      s->budget = BUDGET;
    }
  }
  atomic_or(settled, bit);
  if (outcome == kAccepted) {
    atomic_or(found, bit);
  } else {
    atomic_or(s->results, 1);
  }
}

INLINE uint slot_of(const Search* s, uint bucket, uint at) {
  return SLOT_OF(eight_bytes(s, at) & s->filter->key_masks[bucket], bucket, s->filter->slot_shift);
}

INLINE void confirm_slot(Search* s, uint slot, uint at) {
  const ulong bytes = eight_bytes(s, at);
  const uint end = s->slots[slot + 1];
  s->triggers_tried += end - s->slots[slot];
  for (uint t = s->slots[slot]; t < end; ++t) {
    if ((bytes & s->triggers[t].mask) != s->triggers[t].value) continue;
    find_region(s, at);
    confirm_trigger(s, s->triggers + t, at);
  }
}

// Tries the edges' triggers for each region whose first or last byte is in the tile.
INLINE void confirm_edges(Search* s, uint item) {
  const uint starts = s->filter->start_triggers;
  const uint both = starts + s->filter->end_triggers;
  if (both == 0 || s->tile_end == s->tile_begin) return;
  find_region(s, s->tile_begin);
  uint region = s->region + item;
  for (; region < s->regions && s->bounds[region] < s->tile_end; region += GROUP) {
    enter_region(s, region);
    if (s->text.begin == s->text.end) continue;
    const bool starts_here = s->has_start && (uint)s->text.begin >= s->tile_begin;
    const bool ends_here = s->has_end && (uint)s->text.end <= s->tile_end;
    s->triggers_tried += both;
    for (uint t = starts_here ? 0 : starts; t < (ends_here ? both : starts); ++t) {
      confirm_trigger(s, s->triggers + t, t < starts ? s->text.begin - 1 : s->text.end);
    }
  }
}
