// What the host and the scanning kernels exchange.
#pragma once

#include "../common/types.h"

#ifdef KILN_HOST
namespace kiln::impl::scan {
#endif

enum {
  kTile = 32 * 1024,  // Bytes of text for each work-group.
  kPlaces = 8,        // Bytes in the filter's window.
  kBuckets = 32,
  kCodes = 64,
  kCodePairs = kCodes * kCodes,
  kEntryWords = kBuckets / 8,
  kFilterWords = kCodePairs * kEntryWords,
  kGroups = 8,        // The coarse filters know the buckets only in so many groups.
  kStrayByte = 0xff,  // In UTF-8 mode, what stands for a byte that is not part of a character.
};

// The filter sees six bits of a byte, for scalars and vectors alike. Both cases of a letter share a
// code, and unprintable bytes share those of punctuation, so that words stay apart from the rest.
#define CODE_OF(byte)                                                        \
  ((byte) < (uint8_t)0x20 || (byte) > (uint8_t)0x7e ? (byte) & (uint8_t)0x0f \
   : (byte) < (uint8_t)0x60                         ? (byte) - (uint8_t)0x20 \
                                                    : (byte) - (uint8_t)0x40)

// A trigger that is worth its walks at an index of the haystack.
typedef struct Candidate {
  uint32_t trigger, at;
} Candidate;

// With few triggers, a processor finds candidates for the filter by byte shuffles. A probe looks at
// the low or the high half of the byte at one place.
typedef struct Probe {
  // For each value of that half, a bit for each group that rejects it. They repeat, to fill a
  // vector.
  uint8_t rejects[64];
  uint32_t place;
  uint32_t padding;
} Probe;

enum { kLeastLows = 3 };

typedef struct Sieve {
  Probe lows[kPlaces], highs[kPlaces];
  // A first pass makes only so many of each, and at least kLeastLows. With none, the sieve would
  // not pay.
  uint32_t first_lows, first_highs;
} Sieve;

// It takes the text two bytes at a time, and their codes pick an entry, the first code lowest. An
// entry has a word for each eight buckets. Byte k of a word is about the windows that have the
// pair's second byte at place 7 - k: a set bit says that none in that bucket allows the pair there.
// So a window meets four pairs, wherever it starts.
//
// Where all four agree, a hash of the bytes picks a slot, which lists triggers.
typedef struct Filter {
  Sieve sieve;
  // For each bucket, the bits that every one of its windows fixes, the first byte lowest.
  uint64_t key_masks[kBuckets];
  // A bit for each byte of which some window allows eight in a row.
  uint64_t run_bytes[4];
  uint32_t slot_shift;
  // The list of triggers begins with those for a region's start, and then those for its end.
  uint32_t start_triggers, end_triggers;
  uint32_t first_checked;  // Bytes from this one up may be stray.
} Filter;

#define SLOT_OF(key, bucket, shift) \
  ((uint32_t)((((key) + (bucket)) * (uint64_t)0x9e3779b97f4a7c15UL) >> (shift)))

typedef struct Trigger {
  // The bits that all matches of its window share, the first byte lowest.
  uint64_t mask, value;
  // Behind the window, a match goes on with `run_length` bytes of these classes, if that is not 0.
  uint64_t run_classes;
  uint32_t rule;
  uint32_t position;
  // DFA states: to walk on from the trigger's byte or past its edge, and back from before it.
  uint16_t forward, backward;
  uint16_t run_length;
  // Whether the rule has other triggers, which the host will try if these prove costly.
  uint16_t has_spares;
} Trigger;

enum { kLeastRun = 16 };

// The kernels list what they find as marks, in any order, and some more than once. To tell only
// whether a rule occurs in a region, one mark is enough. To locate it, a mark covers the rest of
// its block of kMarkBytes. Every match then has a byte that is covered, or lies beside one, though
// not every mark has a match.
typedef struct Mark {
  uint32_t region, rule;
  uint32_t at;  // An index in the haystack, to which UNSURE_MARK may be added.
} Mark;

// Walks that take too long give up, and leave an unsure mark. The host then decides the pair, or to
// locate, takes the mark to cover all of its region that is in its tile.
enum { kMarkBytes = 16 };
#define UNSURE_MARK 0x80000000u

// A walk ends in one of the DFA states below kFirstState, whose rows are not read.
enum { kRejected, kAccepted, kGaveUp, kFirstState };

// Where a DFA was not built far enough, the NFA repeats the walk, in a share of a scratch buffer.
enum { kWalkSetWords = 32, kWalkShareWords = 3 * kWalkSetWords };

typedef struct RuleHeader {
  uint32_t classes;  // The number of classes of symbols. The edge's class is last.
  uint32_t dfa;      // The offset of its cells.
  uint32_t positions;
  uint32_t words;  // The number of 64-bit words in a set of its positions.
  uint32_t nfa;    // The offset of its words: see lib/scan/compile/tables.hpp.
  // The offset of the reversed NFA, whose positions count from the other end. Only walks need it.
  uint32_t reversed_nfa;
  uint8_t class_of[256];
  // Bit i is set if the byte may be the i-th of a match.
  uint8_t lead[256];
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
  int32_t begin, end;          // The region's bounds. The edge lies at the indexes outside.
  uint32_t is_probe;           // `old` is a guess, and its matches do not count.
  uint32_t sets;               // The offset of `old`, `fresh` and a third set that stays empty.
  uint32_t status;
} Job;

enum {
  kKnownRegions = 4,
  kKnownRegionBytes = 16,
  kKnownBytes = kKnownRegions * kKnownRegionBytes,
  kKnownNfaWords = 32,
};

// What each launch of `find` has to itself among the results.
typedef struct LaunchResults {
  // The check group keeps its notes and its marks here.
  uint32_t known_notes[kKnownRegions];
  uint32_t known_count;
  Mark known_marks[kKnownRegions];
  uint32_t candidates[2];  // How many `sift` has listed, and how many in its check group.
  uint32_t shares_taken;   // How many shares of the scratch the NFAs' walks have taken.
  uint32_t has_postponed;
  uint32_t work_done;  // In units of kStepsOfWork.
} LaunchResults;

// A launch of `find` takes on no more work once it has done its share, or the list of marks is
// full, and leaves the remaining tiles for the next round. Each tile has a word with the round in
// which it is due.
enum { kStepsOfWork = 1024, kNoRound = 0x7fffffff };

// The known regions: a rule of Kiln's own, and texts for it. The last work-group of every `find`
// scans them, and so do the last jobs of every `simulate`.
typedef struct KnownRegions {
  uint64_t entries[kFilterWords];
  uint64_t nfa_words[kKnownNfaWords];
  Filter filter;
  Trigger trigger;
  uint32_t coarse[kCodePairs];
  RuleHeader header;
  uint16_t cells[256];
  uint32_t slots[9];
  uint32_t bounds[kKnownRegions + 1];
  // In text t, the rule occurs in region r if bit r of t is set.
  uint8_t texts[1 << kKnownRegions][kKnownBytes];
} KnownRegions;

#ifdef KILN_HOST
}  // namespace kiln::impl::scan
#endif
