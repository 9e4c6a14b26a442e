// HMAC over Keccak-512 with the original padding, for scrypt's two uses of PBKDF2.
// The includer defines Word (64-bit lanes), ROTATE_WORD, KECCAK_FUNCTION and gather. CUDA
// includes this too.

#define KEY_WORDS 9  // The key is exactly one block of the sponge.

#define INNER_PAD 0x3636363636363636UL
#define OUTER_PAD 0x5c5c5c5c5c5c5c5cUL
#define LAST_PAD_BIT 0x8000000000000000UL
// PBKDF2's big-endian block number, then Keccak's first padding byte.
#define BLOCK_NUMBER_AND_PAD(number) ((ulong)(number) << 24 | 0x100000000UL)

__constant ulong kRoundConstants[24] = {
    0x0000000000000001UL, 0x0000000000008082UL, 0x800000000000808aUL, 0x8000000080008000UL,
    0x000000000000808bUL, 0x0000000080000001UL, 0x8000000080008081UL, 0x8000000000008009UL,
    0x000000000000008aUL, 0x0000000000000088UL, 0x0000000080008009UL, 0x000000008000000aUL,
    0x000000008000808bUL, 0x800000000000008bUL, 0x8000000000008089UL, 0x8000000000008003UL,
    0x8000000000008002UL, 0x8000000000000080UL, 0x000000000000800aUL, 0x800000008000000aUL,
    0x8000000080008081UL, 0x8000000000008080UL, 0x0000000080000001UL, 0x8000000080008008UL};

// Theta, rho and pi, for the lane that moves from index `from` to index `to`. These are
// assignments, because Mesa keeps an array with an initialiser in scratch memory.
#define MOVE(to, from, bits) b[to] = ROTATE_WORD(s[from] ^ theta[from % 5], bits)

KECCAK_FUNCTION void keccak(Word* s) {
  ROLLED for (int round = 0; round < 24; ++round) {
    Word parity[5], theta[5];
    UNROLLED for (int x = 0; x < 5; ++x) {
      parity[x] = s[x] ^ s[x + 5] ^ s[x + 10] ^ s[x + 15] ^ s[x + 20];
    }
    UNROLLED for (int x = 0; x < 5; ++x) {
      theta[x] = parity[(x + 4) % 5] ^ ROTATE_WORD(parity[(x + 1) % 5], 1);
    }
    Word b[25];
    b[0] = s[0] ^ theta[0], MOVE(1, 6, 44), MOVE(2, 12, 43), MOVE(3, 18, 21), MOVE(4, 24, 14);
    MOVE(5, 3, 28), MOVE(6, 9, 20), MOVE(7, 10, 3), MOVE(8, 16, 45), MOVE(9, 22, 61);
    MOVE(10, 1, 1), MOVE(11, 7, 6), MOVE(12, 13, 25), MOVE(13, 19, 8), MOVE(14, 20, 18);
    MOVE(15, 4, 27), MOVE(16, 5, 36), MOVE(17, 11, 10), MOVE(18, 17, 15), MOVE(19, 23, 56);
    MOVE(20, 2, 62), MOVE(21, 8, 55), MOVE(22, 14, 39), MOVE(23, 15, 41), MOVE(24, 21, 2);
    UNROLLED for (int i = 0; i < 25; ++i) {
      const int row = i - i % 5;
      s[i] = b[i] ^ (~b[row + (i + 1) % 5] & b[row + (i + 2) % 5]);
    }
    s[0] ^= kRoundConstants[round];
  }
}

INLINE void absorb_key(Word* s, const Word* key, ulong pad) {
  UNROLLED for (int i = 0; i < KEY_WORDS; ++i) s[i] = key[i] ^ pad;
  UNROLLED for (int i = KEY_WORDS; i < 25; ++i) s[i] = (Word)(0);
  keccak(s);
}

// Ends the inner hash in `s`, whose last block is in place, and leaves the HMAC in s[0..7].
INLINE void finish_hmac(Word* s, const Word* key) {
  s[8] ^= LAST_PAD_BIT;
  keccak(s);
  Word inner[8];
  UNROLLED for (int i = 0; i < 8; ++i) inner[i] = s[i];
  absorb_key(s, key, OUTER_PAD);
  UNROLLED for (int i = 0; i < 8; ++i) s[i] ^= inner[i];
  s[8] ^= LAST_PAD_BIT | 1;
  keccak(s);
}

INLINE void make_key(Word* key, __global const ulong* input, Word position) {
  UNROLLED for (int i = 0; i < 4; ++i) {
    key[i] = (Word)(input[i]);
    key[i + 5] = (Word)(input[i + 4]);
  }
  key[4] = position;
}

// Leaves half 0 or 1 of ROMix's input in s[0..7].
INLINE void expand_half(Word* s, const Word* key, uint which) {
  absorb_key(s, key, INNER_PAD);
  s[0] ^= BLOCK_NUMBER_AND_PAD(which + 1);
  finish_hmac(s, key);
}

// Leaves the Record for ROMix's output `x` in s[0..4]. `x` is read as late as possible, since
// registers have no room for it during a permutation.
INLINE void make_record(Word* s, const Word* key, __global const ulong* x, ulong ticket) {
  absorb_key(s, key, INNER_PAD);
  UNROLLED for (int i = 0; i < 9; ++i) s[i] ^= gather(x + i, 16);
  keccak(s);
  UNROLLED for (int i = 0; i < 7; ++i) s[i] ^= gather(x + 9 + i, 16);
  s[7] ^= BLOCK_NUMBER_AND_PAD(1);
  finish_hmac(s, key);
  s[4] = key[4] ^ ticket;
  UNROLLED for (int i = 0; i < 4; ++i) s[4] = ROTATE_WORD(s[4], kSealRotation) + s[i];
}
