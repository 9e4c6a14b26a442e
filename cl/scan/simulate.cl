// Runs of NFAs over parts of regions, for both shapes: a work-item a job. shared.h explains jobs.
#pragma once

#include "../common/launch.cl"
#include "nfa.cl"
#include "text.cl"

// While no position is live, this skips to the next index below `limit` where eight bytes could
// start a match, or else to one of the last eight.
INLINE int skip(__global const uchar* text, __global const uchar* lead, int at, int limit) {
  uint prefixes = 0;
  int end = at;
  for (; end < limit && prefixes < 0x80; ++end) prefixes = (2 * prefixes + 1) & lead[text[end]];
  return max(at, end - 8);
}

// The last kKnownRegions jobs are over the known text, and begin anew in every launch.
KERNEL simulate(__global const uchar* haystack, ulong offset, __global const RuleHeader* headers,
                __global const ulong* nfa_words, __global Job* jobs, uint job_count,
                __global ulong* sets, uint first_checked, int fuel,
                __global const KnownRegions* known, uint known_text, LAUNCH_PARAMETERS) {
  if (ITEM_ID >= job_count) return;
  Job job = jobs[ITEM_ID];
  __global const uchar* bytes = haystack + offset;
  __global const RuleHeader* rule = headers + job.rule;
  __global ulong* const old = sets + job.sets;
  if (ITEM_ID >= job_count - kKnownRegions) {
    bytes = known->texts[known_text];
    rule = &known->header;
    nfa_words = known->nfa_words;
    job.at = job.begin;
    job.status = kRunning;
    // The known rule's sets have one word each, so the second is `fresh`.
    old[0] = 0;
    old[1] = 0;
  }
  if (job.status != kRunning) return;
  const Text text = {bytes, job.begin, job.end, first_checked};
  const Nfa nfa = {nfa_words + rule->nfa, rule->words};
  __global ulong* const fresh = old + nfa.words;
  __global ulong* const spare = fresh + nfa.words;
  const int step_cost = cost_of_step(nfa);

  ENTER_GATE();
  for (uint outcome = IS_LIVE; job.status == kRunning && fuel > 0; fuel -= step_cost) {
    if (job.at == job.stop) {
      job.status = kEnded;
      break;
    }
    if (job.at < job.handover && outcome == 0) {
      const int from = job.at;
      job.at = skip(text.bytes, rule->lead, from, min(min(job.handover, job.end), from + fuel));
      fuel -= job.at - from;
    }
    if (job.at == job.handover) {
      for (uint w = 0; w < nfa.words; ++w) {
        old[w] = fresh[w];
        fresh[w] = 0;
      }
    }
    const uint symbol_class = class_at(&text, rule, job.at);
    outcome = advance(nfa, symbol_class, fresh, 0, spare);
    if (job.at >= job.handover) {
      const uint of_old = advance(nfa, symbol_class, old, fresh, spare);
      if (!(of_old & IS_LIVE)) job.status = kEnded;
      if (!job.is_probe) outcome |= of_old;
    }
    if (outcome & HAS_MATCHED) job.status = kMatched;
    ++job.at;
  }
  LEAVE_GATE();
  jobs[ITEM_ID].at = job.at;
  jobs[ITEM_ID].status = job.status;
}
