// KoalaBear in Montgomery form, for WIDTH elements at once.
//
// An element is below p, unless it is called signed. Then it lies between -p and p, in two's
// complement, which spares a step after each multiplication.
#pragma once

#include "../common/macros.cl"

#define PRIME 0x7f000001u
#define PRIME_INVERSE 0x81000001u  // Modulo 2^32.
#define ONE 0x01fffffeu
#define LOW 0xffffffffUL

#define EACH(i, n) UNROLLED for (uint i = 0; i < (n); ++i)

// Each width has these. signed_product multiplies signed elements, which are in the low halves of
// its arguments, and puts the signed result into the high halves.
#if WIDTH == 1
#define PIN(scalar)
typedef uint felts;
typedef ulong wides;
INLINE wides widen(felts x) { return x; }
INLINE felts high_halves(wides t) { return (uint)(t >> 32); }
INLINE wides low_product(wides t, uint factor) { return (uint)t * factor; }
INLINE felts signed_shift(felts x, uint bits) { return (uint)((int)x >> bits); }

// Without mul_hi, NVIDIA's compiler would make 64-bit products of the results.
INLINE wides signed_product(wides a, wides b) {
  const ulong t = (ulong)(int)a * (ulong)(int)b;
  const int m = (int)low_product(t, PRIME_INVERSE);
  return (ulong)(high_halves(t) - (uint)mul_hi(m, (int)PRIME)) << 32;
}
#else
#include "../common/full_width.cl"

typedef uint16 felts;
// The even lanes and then the odd ones, which is how processors multiply without a shuffle.
typedef ulong16 wides;
INLINE wides widen(felts x) { return (wides)(as_ulong8(x) & LOW, as_ulong8(x) >> 32); }
INLINE felts high_halves(wides t) { return as_uint16(t.lo >> 32 | (t.hi & ~LOW)); }
INLINE felts signed_shift(felts x, uint bits) { return as_uint16(as_int16(x) >> (int)bits); }

// Only the low halves of the result count. Unpinned, this becomes a 64-bit product and a shift.
INLINE wides low_product(wides t, uint factor) {
  const wides whole = (t & LOW) * (ulong)factor;
  uint16 even = as_uint16(whole.lo), odd = as_uint16(whole.hi);
  PIN(even);
  PIN(odd);
  return (wides)(as_ulong8(even), as_ulong8(odd));
}

INLINE long16 signed_low(wides t) { return as_long16(t << 32) >> 32; }

INLINE wides signed_product(wides a, wides b) {
  const long16 t = signed_low(a) * signed_low(b);
  return as_ulong16(t - signed_low(low_product(as_ulong16(t), PRIME_INVERSE)) * (long)PRIME);
}
#endif

INLINE felts below_prime(felts x) { return min(x, x - PRIME); }
INLINE felts from_signed(felts x) { return min(x, x + PRIME); }

INLINE felts add(felts a, felts b) { return below_prime(a + b); }
INLINE felts subtract(felts a, felts b) { return from_signed(a - b); }
INLINE felts negate(felts x) { return x == 0 ? x : PRIME - x; }

// t / 2^32 mod p, for t below p * 2^32. It adds the multiple of p that clears the low half.
INLINE felts reduce(wides t) {
  const wides m = low_product(t, -PRIME_INVERSE) & LOW;
  return below_prime(high_halves(t + m * (ulong)PRIME));
}

INLINE wides product(felts a, felts b) { return widen(a) * widen(b); }
INLINE felts multiply(felts a, felts b) { return reduce(product(a, b)); }

// These three take signed elements, and give an ordinary one.
INLINE felts multiply_signed(wides a, wides b) {
  return from_signed(high_halves(signed_product(a, b)));
}
INLINE felts square_times(wides x, wides y) {
  return multiply_signed(signed_product(x, x) >> 32, y);
}
INLINE felts cube(felts x) { return square_times(widen(x), widen(x)); }

// x / 2^bits, for up to 24 bits and a signed x. Since 127 * 2^24 is -1, the low bits need only one
// short multiplication. The result lies between -p and x >> bits.
INLINE felts shift_down(felts x, uint bits) {
  return signed_shift(x, bits) - (x & ((1u << bits) - 1)) * (127u << (24 - bits));
}
