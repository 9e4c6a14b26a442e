// Sets of the six-bit codes by which the filter knows bytes: see CODE_OF in cl/scan/shared.h.
#pragma once

#include "scan/syntax/symbols.hpp"

namespace kiln::impl::scan {

using Codes = uint64_t;
inline constexpr Codes kAnyCode = ~Codes{0};

inline Codes CodesOf(const Symbols& bytes) {
  if (bytes == kAnyByte) return kAnyCode;
  Codes codes = 0;
  (bytes & kAnyByte).ForEach([&](uint32_t byte) { codes |= Codes{1} << CODE_OF(byte, uint32_t); });
  return codes;
}

inline void ForEachCode(Codes codes, const auto& visit) {
  for (; codes != 0; codes &= codes - 1) visit(static_cast<uint32_t>(std::countr_zero(codes)));
}

}  // namespace kiln::impl::scan
