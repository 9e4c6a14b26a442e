// The curve y^2 = x^3 + 45x + 41z^3.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "cl/trace/global/shared.h"

namespace kiln::impl::trace::global {

// The extension of KoalaBear in which z^7 = 3z + 5.

struct Septic {
  bool operator==(const Septic&) const = default;

  std::array<uint32_t, kDegree> coefficients{};  // In Montgomery form, the constant first.
};

Septic operator+(Septic a, const Septic& b);
Septic operator-(Septic a);
Septic operator-(const Septic& a, const Septic& b);
Septic operator*(const Septic& a, const Septic& b);
Septic Square(const Septic& a);

// Returns a^p.
Septic Frobenius(const Septic& a);
Septic Inverse(const Septic& a);
// Returns either root, or nothing if `a` is 0 or no square.
std::optional<Septic> SquareRoot(const Septic& a);

// The default, (0, 0), is not on the curve and stands for the identity.
struct Point {
  using Words = std::array<uint32_t, kPointWords>;

  static Point Of(std::span<const uint32_t> words);
  [[nodiscard]] Words words() const;
  [[nodiscard]] Words canonical_words() const;

  bool operator==(const Point&) const = default;

  Septic x;
  Septic y;
};

// Returns what y^2 is for a point with this x.
Septic CurveAt(const Septic& x);
Point operator+(const Point& a, const Point& b);

// SP1 fixes these two: the sum before the first event, and the point in padding rows.
Point StartingPoint();
Point PaddingPoint();

}  // namespace kiln::impl::trace::global
