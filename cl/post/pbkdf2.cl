// The stages before and after ROMix. A work-item takes HASH_LANES labels: 1 on a GPU, and a vector
// of them on a CPU, whose drivers do not vectorise across work-items.
#include "common.cl"

#if HASH_LANES == 1
typedef ulong Word;
#define KECCAK_FUNCTION INLINE
INLINE Word gather(__global const ulong* from, uint stride) { return *from; }
INLINE void scatter(Word word, __global ulong* to, uint stride) { *to = word; }
#else
typedef PASTE(ulong, HASH_LANES) Word;
#define KECCAK_FUNCTION OUT_OF_LINE
INLINE Word gather(__global const ulong* from, uint stride) {
  ulong lanes[HASH_LANES];
  UNROLLED for (uint i = 0; i < HASH_LANES; ++i) lanes[i] = from[i * stride];
  return PASTE(vload, HASH_LANES)(0, lanes);
}
INLINE void scatter(Word word, __global ulong* to, uint stride) {
  ulong lanes[HASH_LANES];
  PASTE(vstore, HASH_LANES)(word, 0, lanes);
  UNROLLED for (uint i = 0; i < HASH_LANES; ++i) to[i * stride] = lanes[i];
}
#endif
#define ROTATE_WORD(word, bits) rotate(word, (Word)(bits))

#include "hmac.cl"

// `state` holds the batch's labels from `first` on.
__kernel void expand(__global const ulong* input, __global ulong* state, uint first) {
  const size_t label = get_global_id(0) * HASH_LANES;
  Word key[KEY_WORDS], s[25];
  make_key(key, input, gather(input + kKeyWords + first + label, 1));
  ROLLED for (uint which = 0; which < 2; ++which) {
    expand_half(s, key, which);
    UNROLLED for (uint i = 0; i < 8; ++i) scatter(s[i], state + label * 16 + which * 8 + i, 16);
  }
}

__kernel void finish(__global const ulong* input, __global const ulong* state, uint first,
                     __global ulong* records, ulong ticket) {
  const size_t label = get_global_id(0) * HASH_LANES;
  Word key[KEY_WORDS], s[25];
  make_key(key, input, gather(input + kKeyWords + first + label, 1));
  make_record(s, key, state + label * 16, ticket);
  UNROLLED for (uint i = 0; i < kRecordWords; ++i) {
    scatter(s[i], records + (first + label) * kRecordWords + i, kRecordWords);
  }
}
