// KoalaBear in Montgomery form, for WIDTH elements at once.
//
// An element is below p, unless it is called signed. Then it lies between -p and p, in two's
// complement, which spares a step after each multiplication.
#pragma once

#include "../common/macros.cl"

#define PRIME 0x7f000001u
#define PRIME_INVERSE 0x81000001UL  // Modulo 2^32.
#define ONE 0x01fffffeu
#define LOW 0xffffffffUL

#define EACH(i, n) UNROLLED for (uint i = 0; i < (n); ++i)

#if WIDTH == 1
typedef uint felts;
typedef ulong wides;
INLINE wides widen(felts x) { return x; }
INLINE felts high_halves(wides t) { return (uint)(t >> 32); }
INLINE wides signed_low(wides t) { return (ulong)(int)t; }
INLINE wides signed_high(wides t) { return (ulong)(int)(t >> 32); }
INLINE felts signed_shift(felts x, uint bits) { return (uint)((int)x >> bits); }
#else
typedef uint16 felts;
// The even lanes and then the odd ones, which is how processors multiply without a shuffle.
typedef ulong16 wides;
INLINE wides widen(felts x) { return (wides)(as_ulong8(x) & LOW, as_ulong8(x) >> 32); }
INLINE felts high_halves(wides t) { return as_uint16(t.lo >> 32 | (t.hi & ~LOW)); }
INLINE wides signed_low(wides t) { return as_ulong16(as_long16(t << 32) >> 32); }
INLINE wides signed_high(wides t) { return as_ulong16(as_long16(t) >> 32); }
INLINE felts signed_shift(felts x, uint bits) { return as_uint16(as_int16(x) >> (int)bits); }
#endif

INLINE felts below_prime(felts x) { return min(x, x - PRIME); }
INLINE felts from_signed(felts x) { return min(x, x + PRIME); }

INLINE felts add(felts a, felts b) { return below_prime(a + b); }
INLINE felts subtract(felts a, felts b) { return from_signed(a - b); }
INLINE felts negate(felts x) { return x == 0 ? x : PRIME - x; }

// t / 2^32 mod p, for t below p * 2^32. It adds the multiple of p that clears the low half.
INLINE felts reduce(wides t) {
  const wides m = ((t & LOW) * 0x7effffffUL) & LOW;
  return below_prime(high_halves(t + m * (ulong)PRIME));
}

INLINE wides product(felts a, felts b) { return widen(a) * widen(b); }
INLINE felts multiply(felts a, felts b) { return reduce(product(a, b)); }

// The high half becomes t / 2^32 mod p, signed, for t between -p^2 and p^2.
INLINE wides clear_low_half(wides t) {
  return t - signed_low((t & LOW) * PRIME_INVERSE) * (ulong)PRIME;
}

// x^2 * y, for signed and widened elements.
INLINE felts square_times(wides x, wides y) {
  const wides square = signed_high(clear_low_half(x * x));
  return from_signed(high_halves(clear_low_half(square * y)));
}

// `x` may be signed.
INLINE felts cube(felts x) { return square_times(signed_low(widen(x)), signed_low(widen(x))); }

// x / 2^bits, for up to 24 bits and a signed x. Since 127 * 2^24 is -1, the low bits need only one
// short multiplication. The result lies between -p and x >> bits.
INLINE felts shift_down(felts x, uint bits) {
  return signed_shift(x, bits) - (x & ((1u << bits) - 1)) * (127u << (24 - bits));
}
