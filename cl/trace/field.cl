// KoalaBear in Montgomery form, for WIDTH rows at once.
#pragma once

#include "parameters.cl"

#define PRIME 0x7f000001u
#define ONE 0x01fffffeu
#define LOW 0xffffffffUL

#define EACH(i, n) UNROLLED for (uint i = 0; i < (n); ++i)

#if WIDTH == 1
typedef uint felts;
typedef ulong wides;
INLINE wides widen(felts x) { return x; }
INLINE felts high_halves(wides t) { return (uint)(t >> 32); }
#else
typedef uint16 felts;
// The even lanes and then the odd ones, which is how processors multiply without a shuffle.
typedef ulong16 wides;
INLINE wides widen(felts x) { return (wides)(as_ulong8(x) & LOW, as_ulong8(x) >> 32); }
INLINE felts high_halves(wides t) { return as_uint16(t.lo >> 32 | (t.hi & ~LOW)); }
#endif

INLINE felts below_prime(felts x) { return min(x, x - PRIME); }
INLINE felts add(felts a, felts b) { return below_prime(a + b); }
INLINE felts negate(felts x) { return x == 0 ? x : PRIME - x; }

// Adds the multiple of p that clears the low half. The high half is then t / 2^32 mod p, and is
// below p + t / 2^32.
INLINE wides clear_low_half(wides t) {
  const wides m = ((t & LOW) * 0x7effffffUL) & LOW;
  return t + m * (ulong)PRIME;
}

// t / 2^32 mod p, for t below p * 2^32.
INLINE felts reduce(wides t) { return below_prime(high_halves(clear_low_half(t))); }

INLINE wides product(felts a, felts b) { return widen(a) * widen(b); }
INLINE felts multiply(felts a, felts b) { return reduce(product(a, b)); }

// The square may stay below 1.5p, since its product with x is still small enough to reduce.
INLINE felts cube(felts x) { return reduce((clear_low_half(product(x, x)) >> 32) * widen(x)); }

// The first three parameters are a Column's fields. `word` is the word of the record that the
// column names, and `selector` is already masked.
INLINE felts cell(uint operation, uint when, uint otherwise, felts word, felts selector) {
  if (operation == kNegate) word = negate(word);
  if (operation == kCube) word = cube(word);
  if (operation == kConstantOne) word = ONE;
  if (when == kAlways) return word;
  return selector == when ? word : (felts)otherwise;
}
