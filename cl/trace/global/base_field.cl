// What the Global chip needs of KoalaBear beyond cl/koalabear. Here p - 1 is 127 * 2^24.
#pragma once

#include "lanes.cl"

#define TWO_TO_THE_64 0x17f7efe4u  // The value is reduced modulo p.
#define SMALL(value) ((uint)(((ulong)(value) << 32) % PRIME))

// Converts any 32-bit integer, even one above p, to Montgomery form.
INLINE felts from_integer(felts value) { return multiply(value, (felts)TWO_TO_THE_64); }
INLINE felts to_integer(felts x) { return reduce(widen(x)); }

// The same value modulo p, below 2^57. Four products fit in 64 bits, and after this three more do.
INLINE wides fold(wides t) { return (t >> 32) * (ulong)ONE + (t & LOW); }

// As reduce, for t below 2p * 2^32.
INLINE felts reduce_sum(wides t) {
  const wides m = ((t & LOW) * PRIME_INVERSE) & LOW;
  return subtract(below_prime(high_halves(t)), high_halves(m * (ulong)PRIME));
}

INLINE felts square_repeatedly(felts x, uint times) {
  ROLLED for (uint i = 0; i < times; ++i) x = multiply(x, x);
  return x;
}

INLINE felts power_63(felts x) {
  const felts x7 = multiply(square_repeatedly(cube(x), 1), x);
  return multiply(square_repeatedly(x7, 3), x7);
}

// Euler's criterion, x^(127 * 2^23) = 1, in a form that 0 passes too.
INLINE flags is_square(felts x) {
  const felts power = square_repeatedly(x, 23);
  return square_repeatedly(power, 7) == power;
}

// x^(p - 2), where p - 2 is 63 * 2^25 + 2^24 - 1.
INLINE felts inverse(felts x) {
  const felts x63 = power_63(x);
  felts power = square_repeatedly(x63, 1);
  ROLLED for (uint i = 0; i < 4; ++i) power = multiply(square_repeatedly(power, 6), x63);
  return power;
}

// `x` must be a square. The guess x^63 is off by a root of unity, whose logarithm is found digit by
// digit.
LARGE_FUNCTION felts inverse_root(felts x, __constant Tables* tables) {
  felts guess = power_63(x);
  felts error = multiply(multiply(guess, guess), x);
  ROLLED for (uint i = 0; i < kDigits; ++i) {
    const felts digit_root = square_repeatedly(error, 4 * (kDigits - 1 - i));
    felts correction = ONE;
    EACH(d, 16) {
      correction =
          digit_root == tables->digit_roots[d] ? (felts)tables->corrections[i][d] : correction;
    }
    guess = multiply(guess, correction);
    error = multiply(error, multiply(correction, correction));
  }
  return guess;
}
