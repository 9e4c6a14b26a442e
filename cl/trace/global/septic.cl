// The extension of degree 7 in which z^7 = 3z + 5; lib/trace/global/septic.cpp has the same
// arithmetic in a plainer form.
//
// Structs that are passed by value are const, since Mesa 22 would change the caller's own.
#pragma once

#include "base_field.cl"

typedef struct {
  felts c[kDegree];
} Septic;

#define COEFFICIENTS(i) EACH(i, kDegree)

INLINE Septic septic_constant(uint word) {
  Septic constant_term;
  COEFFICIENTS(i) constant_term.c[i] = i == 0 ? word : 0;
  return constant_term;
}

INLINE Septic septic_add(const Septic a, const Septic b) {
  Septic sum;
  COEFFICIENTS(i) sum.c[i] = add(a.c[i], b.c[i]);
  return sum;
}

INLINE Septic septic_subtract(const Septic a, const Septic b) {
  Septic difference;
  COEFFICIENTS(i) difference.c[i] = subtract(a.c[i], b.c[i]);
  return difference;
}

INLINE Septic septic_scale(const Septic a, felts factor) {
  Septic scaled;
  COEFFICIENTS(i) scaled.c[i] = multiply(a.c[i], factor);
  return scaled;
}

INLINE Septic septic_choose(flags takes_first, const Septic first, const Septic second) {
  Septic chosen;
  COEFFICIENTS(i) chosen.c[i] = takes_first ? first.c[i] : second.c[i];
  return chosen;
}

INLINE flags is_zero(const Septic a) {
  felts bits = 0;
  COEFFICIENTS(i) bits |= a.c[i];
  return bits == 0;
}

// Adds one more product to a sum that has `terms` of them. It stays below 3p^2 + 2^57.
INLINE wides accumulate(wides sum, uint terms, felts a, felts b) {
  sum += product(a, b);
  return terms == 3 ? fold(sum) : sum;
}

// Coefficient k of a product, before z^7 is replaced. A square has each mixed term once, and
// doubled in b.
INLINE wides coefficient(const bool is_squaring, const Septic* a, const Septic* b, const uint k) {
  const uint first = k < kDegree ? 0 : k - (kDegree - 1);
  const uint last = is_squaring ? k / 2 : k - first;
  wides sum = 0;
  COEFFICIENTS(i) if (i >= first && i <= last) {
    const felts other = is_squaring && 2 * i == k ? a->c[i] : b->c[k - i];
    sum = accumulate(sum, i - first, a->c[i], other);
  }
  return sum;
}

INLINE Septic reduced_product(const bool is_squaring, const Septic* a, const Septic* b) {
  Septic result;
  wides carried = 0;  // Three times the coefficient of z^(k + 6).
  COEFFICIENTS(k) {
    const wides high = k < kDegree - 1 ? fold(coefficient(is_squaring, a, b, k + kDegree)) : 0;
    result.c[k] = reduce_sum(coefficient(is_squaring, a, b, k) + 5 * high + carried);
    carried = 3 * high;
  }
  return result;
}

LARGE_FUNCTION Septic septic_multiply(const Septic a, const Septic b) {
  return reduced_product(false, &a, &b);
}

LARGE_FUNCTION Septic septic_square_repeatedly(const Septic a, uint times) {
  Septic power = a;
  ROLLED for (uint i = 0; i < times; ++i) {
    const Septic doubled = septic_add(power, power);
    power = reduced_product(true, &power, &doubled);
  }
  return power;
}

INLINE Septic septic_square(const Septic a) { return septic_square_repeatedly(a, 1); }

// a^(p^n), for n = 1 or 2. It is a linear map.
LARGE_FUNCTION Septic frobenius(const Septic a, uint n, __constant Tables* tables) {
  Septic image;
  COEFFICIENTS(k) {
    wides sum = 0;
    EACH(i, kDegree - 1)
    sum = accumulate(sum, i, a.c[i + 1], (felts)tables->frobenius[n - 1][i][k]);
    image.c[k] = reduce_sum(sum);
  }
  image.c[0] = add(image.c[0], a.c[0]);
  return image;
}

// a^(p + p^3 + p^5).
LARGE_FUNCTION Septic odd_conjugates(const Septic a, __constant Tables* tables) {
  Septic conjugate = frobenius(a, 1, tables);
  Septic all = conjugate;
  ROLLED for (uint i = 0; i < 2; ++i) {
    conjugate = frobenius(conjugate, 2, tables);
    all = septic_multiply(all, conjugate);
  }
  return all;
}

// The product of a's six other conjugates.
INLINE Septic cofactor(const Septic a, __constant Tables* tables) {
  return odd_conjugates(septic_multiply(a, frobenius(a, 1, tables)), tables);
}

// The constant coefficient of a * b.
INLINE felts constant_of_product(const Septic a, const Septic b) {
  const wides high = fold(coefficient(false, &a, &b, kDegree));
  return reduce_sum(coefficient(false, &a, &b, 0) + 5 * high);
}

// The product of a and its cofactor, which lies in the base field. It is a square if a is.
LARGE_FUNCTION felts norm_of(const Septic a, __constant Tables* tables) {
  return constant_of_product(a, cofactor(a, tables));
}

INLINE Septic septic_inverse(const Septic a, __constant Tables* tables) {
  const Septic others = cofactor(a, tables);
  return septic_scale(others, inverse(constant_of_product(a, others)));
}

// One of the roots of a square. With w = a^((p + 1) / 2), the square of a * w^(p + p^3 + p^5) is a
// times its norm.
INLINE Septic septic_root(const Septic a, felts norm, __constant Tables* tables) {
  // Each step squares and multiplies. The powers of a are 3, 7, 63, 127, and 127 * 2^23 + 1.
  Septic w = a;
  ROLLED for (uint step = 0; step < 5; ++step) {
    const uint squarings = step == 2 ? 3 : step == 4 ? 23 : 1;
    Septic factor;
    COEFFICIENTS(i) factor.c[i] = step == 2 ? w.c[i] : a.c[i];
    w = septic_multiply(septic_square_repeatedly(w, squarings), factor);
  }
  return septic_scale(septic_multiply(a, odd_conjugates(w, tables)), inverse_root(norm, tables));
}
