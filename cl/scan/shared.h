// What the host and the scanning kernels exchange.
#pragma once

#include "../common/types.h"

#ifdef KILN_HOST
namespace kiln::scan {
#endif

enum {
  kTile = 32 * 1024,  // Bytes of text for each work-group.
  kBuckets = 64,
  kPlaces = 8,  // Bytes in the filter's window.
};

// One pass of the filter.
typedef struct Shard {
  // For each place of a window and each byte, the buckets that allow it. The CPU shape gets the
  // same bits in another order.
  uint64_t allowed[kPlaces * 256];
  // Bucket b has the triggers from entry b to entry b + 1. The rest is padding.
  uint32_t first_trigger[kBuckets + 16];
} Shard;

typedef struct Trigger {
  // The bits that all matches of its window share, the first byte lowest.
  uint64_t mask, value;
  uint32_t rule;
  // DFA states: to walk on from the trigger's byte, and back from the byte before it.
  uint16_t forward, backward;
} Trigger;

// A walk ends in one of the DFA states below kFirstState, which have no rows.
enum { kRejected, kAccepted, kGaveUp, kFirstState };

typedef struct RuleHeader {
  uint8_t class_of[256];
  // Bit i is set if the byte may be the i-th symbol of a match.
  uint8_t lead[256];
  uint32_t classes;  // With the edge's, which is last.
  uint32_t dfa;      // The offset of its cells.
  uint32_t words;    // Of 64 bits, in a set of its positions.
  uint32_t nfa;      // The offset of its words: see lib/scan/compile/nfa.hpp.
} RuleHeader;

// What an NFA knows of 64 of its positions.
typedef struct NfaWord {
  uint64_t first, last;
  // The positions that lead to the next one, to themselves, and elsewhere.
  uint64_t shifts, loops, jumps;
  uint32_t jumps_begin, jumps_end;
} NfaWord;

enum { kRunning, kEnded, kMatched };

// One run of a rule's NFA over part of a region. Runs work side by side, so each covers the matches
// that start in its own segment, and follows them into the next only as far as they are news:
//
//   at               handover            stop
//    |--- new starts ---|--- no new starts ---|
//                       |--- the next run's segment ...
//
// Up to `handover` the live positions are in `fresh`. There they become `old`, and `fresh` begins
// again, exactly as the next run's does. So whatever is in both is the next run's business and is
// dropped from `old`, and the run ends once `old` is empty, or at `stop`.
typedef struct Job {
  uint32_t rule;
  uint32_t region;
  int32_t at, handover, stop;  // Indexes in the haystack.
  int32_t begin, end;          // Of the region. The edge lies at the indexes outside.
  uint32_t is_probe;           // `old` is a guess, and its matches do not count.
  uint32_t sets;               // The offset of `old`, `fresh` and a third set that stays empty.
  uint32_t status;
} Job;

enum {
  kPlantedRegions = 4,
  kPlantedRegionBytes = 16,
  kPlantedBytes = kPlantedRegions * kPlantedRegionBytes,
  // A flag for giving up, and two bitmaps, as for a batch.
  kPlantedResultWords = 1 + 2 * kPlantedRegions,
};

// A rule of Kiln's own and texts for it, which the last work-group of every `find` scans.
typedef struct Plant {
  Shard shard;
  Trigger trigger;
  RuleHeader header;
  uint16_t cells[256];
  uint32_t bounds[kPlantedRegions + 1];
  // In text t, the rule occurs in region r if bit r of t is set.
  uint8_t texts[1 << kPlantedRegions][kPlantedBytes];
} Plant;

#ifdef KILN_HOST
}  // namespace kiln::scan
#endif
