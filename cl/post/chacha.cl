// ChaCha20/8 in 32-bit scalars, for the GPU shapes. The includer defines ROTATE_32. CUDA includes
// this too.

INLINE void quarter_round(uint* a, uint* b, uint* c, uint* d) {
  *a += *b, *d = ROTATE_32(*d ^ *a, 16u);
  *c += *d, *b = ROTATE_32(*b ^ *c, 12u);
  *a += *b, *d = ROTATE_32(*d ^ *a, 8u);
  *c += *d, *b = ROTATE_32(*b ^ *c, 7u);
}

// to = core(to ^ other), on 16 words. `&s[i]` stays in registers on Mesa, where `s + i` may not.
INLINE void mix_half(uint* to, const uint* other) {
  uint s[16];
  UNROLLED for (int i = 0; i < 16; ++i) s[i] = to[i] ^= other[i];
  UNROLLED for (int round = 0; round < 4; ++round) {
    UNROLLED for (int i = 0; i < 4; ++i) quarter_round(&s[i], &s[4 + i], &s[8 + i], &s[12 + i]);
    UNROLLED for (int i = 0; i < 4; ++i) {
      quarter_round(&s[i], &s[4 + (i + 1) % 4], &s[8 + (i + 2) % 4], &s[12 + (i + 3) % 4]);
    }
  }
  UNROLLED for (int i = 0; i < 16; ++i) to[i] += s[i];
}

// scrypt's BlockMix on 32 words.
INLINE void mix_block(uint* x) {
  mix_half(x, x + 16);
  mix_half(x + 16, x);
}
