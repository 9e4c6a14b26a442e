// How common bytes are in several kinds of text. This affects only speed. One table of frequencies
// would not do: digits are rare in prose, but a file that has eight in a row is full of them.
#pragma once

#include "scan/syntax/symbols.hpp"

namespace kiln::impl::scan {

// A set of the six-bit codes by which the filter knows bytes: see CODE_OF in cl/scan/shared.h.
using Codes = uint64_t;
inline constexpr Codes kAnyCode = ~Codes{0};

inline Codes CodesOf(const Symbols& bytes) {
  if (bytes == kAnyByte) return kAnyCode;
  Codes codes = 0;
  (bytes & kAnyByte).ForEach([&](uint32_t byte) { codes |= Codes{1} << CODE_OF(byte); });
  return codes;
}

inline void ForEachCode(Codes codes, const auto& visit) {
  for (; codes != 0; codes &= codes - 1) visit(static_cast<uint32_t>(std::countr_zero(codes)));
}

enum TextKind : uint8_t {
  kProse,  // Source code counts as prose.
  kCapitals,
  kDigits,
  kHex,
  kBase64,
  kBinary,
  kForeign,  // UTF-8 in another script.
  kTables,   // Punctuation and padding.
  kTextKindCount
};

// A probability in each kind of text.
using Shares = std::array<float, kTextKindCount>;
inline constexpr Shares kCertain{1, 1, 1, 1, 1, 1, 1, 1};

Shares SharesOf(const Symbols& bytes);
Shares SharesOf(Codes codes);

// Any byte may come in long runs, where a window that allows them hits all the time.
inline constexpr float kChanceOfRuns = 0.01F;

// How often something occurs in text of any kind, given the product of its bytes' shares.
float Blend(const Shares& product);

}  // namespace kiln::impl::scan
