// A test of scratch memory in three passes: write a pattern; check it and write its inverse; check
// that. Every bit holds both values, and no two nearby addresses the same. CUDA includes this too.

// Returns the bits that were wrong. `key` differs from piece to piece.
INLINE uint test_piece(__global uint4* piece, uint key, uint pass) {
  const uint expected = key * 0x85ebca6bu ^ (pass == 2 ? 0xffffffffu : 0);
  if (pass == 0) {
    uint4 pattern;
    pattern.x = pattern.z = expected;
    pattern.y = pattern.w = ~expected;
    *piece = pattern;
    return 0;
  }
  const uint4 found = *piece;
  if (pass == 1) {
    // The store depends on the load. One that did not made this pass nine times as slow on an H100.
    uint4 inverse;
    inverse.x = ~found.x;
    inverse.y = ~found.y;
    inverse.z = ~found.z;
    inverse.w = ~found.w;
    *piece = inverse;
  }
  return (found.x ^ expected) | (found.y ^ ~expected) | (found.z ^ expected) |
         (found.w ^ ~expected);
}
