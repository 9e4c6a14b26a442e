#include "trace/global/curve.hpp"

#include <bit>

#include "koalabear/field.hpp"

namespace kiln::impl::trace::global {

using namespace koalabear;

namespace {

// Sums of reduced products, which are reduced modulo p only at the end.
using Polynomial = std::array<uint64_t, (2 * kDegree) - 1>;

Septic Remainder(Polynomial terms) {
  Septic remainder;
  for (size_t k = kDegree; k < terms.size(); ++k) {
    terms[k - kDegree] += 5 * terms[k];
    terms[k - kDegree + 1] += 3 * terms[k];
  }
  for (size_t k = 0; k < kDegree; ++k) {
    remainder.coefficients[k] = static_cast<uint32_t>(terms[k] % kPrime);
  }
  return remainder;
}

Septic Scaled(Septic a, uint32_t factor) {
  for (uint32_t& coefficient : a.coefficients) coefficient = Multiply(coefficient, factor);
  return a;
}

// The exponent must not be 0.
Septic Power(const Septic& a, uint32_t exponent) {
  Septic power = a;
  for (uint32_t bit = std::bit_floor(exponent) / 2; bit != 0; bit /= 2) {
    power = Square(power);
    if ((exponent & bit) != 0) power = power * a;
  }
  return power;
}

// The map that raises to a power of p, as the images of 1, z, z^2 and so on.
using LinearMap = std::array<Septic, kDegree>;

LinearMap MapWithImageOfZ(const Septic& image) {
  LinearMap map{Septic{{kOne}}};
  for (size_t i = 1; i < kDegree; ++i) map[i] = map[i - 1] * image;
  return map;
}

Septic Apply(const LinearMap& map, const Septic& a) {
  Polynomial terms{};
  for (size_t i = 0; i < kDegree; ++i) {
    for (size_t k = 0; k < kDegree; ++k) {
      terms[k] += Multiply(a.coefficients[i], map[i].coefficients[k]);
    }
  }
  return Remainder(terms);
}

constexpr Septic kZ{{0, kOne}};

Septic FrobeniusTwice(const Septic& a) {
  static const LinearMap kMap = MapWithImageOfZ(Frobenius(Frobenius(kZ)));
  return Apply(kMap, a);
}

// Returns a^(p + p^3 + p^5).
Septic OddConjugates(const Septic& a) {
  const Septic first = Frobenius(a);
  const Septic third = FrobeniusTwice(first);
  return first * third * FrobeniusTwice(third);
}

// The product of a's six other conjugates. Times a, it is a's norm, which lies in the base field.
Septic Cofactor(const Septic& a) { return OddConjugates(a * Frobenius(a)); }

// Tonelli and Shanks' method, for a square other than 0.
uint32_t InverseRoot(uint32_t square) {
  uint32_t root = koalabear::Power(square, 63);
  uint32_t error = Multiply(Multiply(root, root), square);
  uint32_t correction = kRootOfUnity;
  // At each step, the order of the error divides 2^order.
  for (uint32_t order = kTwoAdicity - 1; order > 0; --order) {
    uint32_t sign = error;
    for (uint32_t i = 1; i < order; ++i) sign = Multiply(sign, sign);
    if (sign != kOne) root = Multiply(root, correction);
    correction = Multiply(correction, correction);
    if (sign != kOne) error = Multiply(error, correction);
  }
  return root;
}

}  // namespace

Septic operator+(Septic a, const Septic& b) {
  for (size_t i = 0; i < kDegree; ++i)
    a.coefficients[i] = Add(a.coefficients[i], b.coefficients[i]);
  return a;
}

Septic operator-(Septic a) {
  for (uint32_t& coefficient : a.coefficients) coefficient = Negate(coefficient);
  return a;
}

Septic operator-(const Septic& a, const Septic& b) { return a + -b; }

Septic operator*(const Septic& a, const Septic& b) {
  Polynomial terms{};
  for (size_t i = 0; i < kDegree; ++i) {
    for (size_t j = 0; j < kDegree; ++j)
      terms[i + j] += Multiply(a.coefficients[i], b.coefficients[j]);
  }
  return Remainder(terms);
}

Septic Square(const Septic& a) {
  Polynomial terms{};
  for (size_t i = 0; i < kDegree; ++i) {
    for (size_t j = i; j < kDegree; ++j) {
      const uint64_t term = Multiply(a.coefficients[i], a.coefficients[j]);
      terms[i + j] += i == j ? term : 2 * term;
    }
  }
  return Remainder(terms);
}

Septic Frobenius(const Septic& a) {
  static const LinearMap kMap = MapWithImageOfZ(Power(kZ, kPrime));
  return Apply(kMap, a);
}

Septic Inverse(const Septic& a) {
  const Septic cofactor = Cofactor(a);
  const uint32_t norm = (a * cofactor).coefficients[0];
  return Scaled(cofactor, koalabear::Inverse(norm));
}

// With w = a^((p + 1) / 2), the square of a * w^(p + p^3 + p^5) is a times its norm.
std::optional<Septic> SquareRoot(const Septic& a) {
  const uint32_t norm = (a * Cofactor(a)).coefficients[0];
  if (koalabear::Power(norm, (kPrime - 1) / 2) != kOne) return std::nullopt;
  return Scaled(a * OddConjugates(Power(a, (kPrime + 1) / 2)), InverseRoot(norm));
}

}  // namespace kiln::impl::trace::global
