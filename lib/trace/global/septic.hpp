// The extension of KoalaBear in which z^7 = 3z + 5.
#pragma once

#include <array>
#include <optional>

#include "cl/trace/global/shared.h"

namespace kiln::impl::trace::global {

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

}  // namespace kiln::impl::trace::global
