// Which of ROMix's steps have an entry in the table: every `gap`-th. CUDA includes this too.

// `reciprocal` is 2^31 / gap, rounded up. The planner allows only gaps for which this is exact.
#define GAP_PARAMETERS uint gap, uint reciprocal
#define GAP_ARGUMENTS gap, reciprocal

// The entry at or before a step.
INLINE uint entry_of(uint step, uint reciprocal) { return mul_hi(2 * step, reciprocal); }

// The entry at or after a step.
INLINE uint entry_from(uint step, GAP_PARAMETERS) { return entry_of(step + gap - 1, reciprocal); }

// The steps from an entry to the next one, or to the end.
INLINE uint steps_after(uint entry, uint n, uint gap) {
  const uint left = n - entry * gap;
  return left < gap ? left : gap;
}
