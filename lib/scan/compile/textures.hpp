// How common bytes are in several kinds of text. It steers speed alone. One table of frequencies
// would not do: digits are rare in prose, but a file that has eight in a row is full of them.
#pragma once

#include "scan/compile/codes.hpp"

namespace kiln::impl::scan {

enum Texture : uint8_t {
  kProse,  // And source code.
  kCapitals,
  kDigits,
  kHex,
  kBase64,
  kBinary,
  kForeign,  // UTF-8 in another script.
  kTables,   // Punctuation and padding.
  kTextureCount
};

// A probability in each texture.
using Shares = std::array<float, kTextureCount>;
inline constexpr Shares kCertain{1, 1, 1, 1, 1, 1, 1, 1};

Shares SharesOf(const Symbols& bytes);
Shares SharesOf(Codes codes);

// Any byte may come in long runs, where a window that allows them hits all the time.
inline constexpr float kChanceOfRuns = 0.01F;

// How often something occurs in text of any kind, given the product of its bytes' shares.
float Blend(const Shares& product);

}  // namespace kiln::impl::scan
