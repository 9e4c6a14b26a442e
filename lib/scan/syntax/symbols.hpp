// Automata read a region as: the edge, its bytes, the edge. That lets them see ^, $ and \b as
// ordinary symbols on either side of a match. In UTF-8 mode they read kStrayByte for every byte
// that is not part of a character, so whatever else they see is well formed.
#pragma once

#include <array>
#include <bit>
#include <compare>
#include <cstdint>
#include <string_view>
#include <vector>

#include "cl/scan/shared.h"

namespace kiln::impl::scan {

enum class Encoding : uint8_t { kBytes, kUtf8 };

inline constexpr uint32_t kEdge = 256;

struct Symbols {
  static constexpr Symbols Range(uint32_t lowest, uint32_t highest) {
    Symbols set;
    for (uint32_t s = lowest; s <= highest; ++s) set.words[s / 64] |= uint64_t{1} << (s % 64);
    return set;
  }
  static constexpr Symbols Of(uint32_t symbol) { return Range(symbol, symbol); }
  // Pairs of bounds, such as "09az".
  static constexpr Symbols Ranges(std::string_view bounds) {
    Symbols set;
    for (; !bounds.empty(); bounds.remove_prefix(2)) {
      set |= Range(static_cast<uint8_t>(bounds[0]), static_cast<uint8_t>(bounds[1]));
    }
    return set;
  }

  [[nodiscard]] constexpr bool Has(uint32_t s) const {
    return ((words[s / 64] >> (s % 64)) & 1) != 0;
  }
  [[nodiscard]] constexpr bool empty() const {
    return (words[0] | words[1] | words[2] | words[3] | words[4]) == 0;
  }
  [[nodiscard]] constexpr bool HasAtMost(int count) const {
    for (uint64_t bits : words) {
      for (; bits != 0 && count >= 0; bits &= bits - 1) --count;
    }
    return count >= 0;
  }
  constexpr void ForEach(const auto& visit) const {
    for (uint32_t word = 0; word < words.size(); ++word) {
      for (uint64_t bits = words[word]; bits != 0; bits &= bits - 1) {
        visit((64 * word) + static_cast<uint32_t>(std::countr_zero(bits)));
      }
    }
  }
  // The bytes that are not in it.
  [[nodiscard]] constexpr Symbols Negated() const {
    return {{~words[0], ~words[1], ~words[2], ~words[3], 0}};
  }

  constexpr Symbols& operator|=(const Symbols& other) {
    for (size_t i = 0; i < words.size(); ++i) words[i] |= other.words[i];
    return *this;
  }
  friend constexpr Symbols operator|(Symbols a, const Symbols& b) { return a |= b; }
  friend constexpr Symbols operator&(Symbols a, const Symbols& b) {
    for (size_t i = 0; i < a.words.size(); ++i) a.words[i] &= b.words[i];
    return a;
  }
  friend constexpr Symbols operator^(Symbols a, const Symbols& b) {
    for (size_t i = 0; i < a.words.size(); ++i) a.words[i] ^= b.words[i];
    return a;
  }
  constexpr bool operator==(const Symbols& other) const { return (*this ^ other).empty(); }
  auto operator<=>(const Symbols&) const = default;

  std::array<uint64_t, 5> words{};
};

inline constexpr Symbols kAnyByte = Symbols{}.Negated();
inline constexpr Symbols kAsciiBytes = Symbols::Range(0, 0x7f);
inline constexpr Symbols kHighBytes = kAsciiBytes.Negated();
inline constexpr Symbols kContinuationBytes = Symbols::Range(0x80, 0xbf);
inline constexpr Symbols kWordBytes = Symbols::Ranges("09AZ__az");

// Splits those of `classes` that `set` cuts.
inline void SplitClasses(std::vector<Symbols>& classes, const Symbols& set) {
  for (size_t c = 0, count = classes.size(); c < count; ++c) {
    const Symbols inside = classes[c] & set;
    if (inside.empty() || inside == classes[c]) continue;
    classes[c] = classes[c] ^ inside;
    classes.push_back(inside);
  }
}

// What an assertion can tell of the symbol on either side of it.
enum Kind : uint8_t { kEdgeKind, kNewlineKind, kWordKind, kOtherKind, kKindCount };

inline constexpr std::array<Symbols, kKindCount> kSymbolsOfKind{
    Symbols::Of(kEdge), Symbols::Of('\n'), kWordBytes, (kWordBytes | Symbols::Of('\n')).Negated()};

constexpr Kind KindOf(uint32_t symbol) {
  if (symbol == kEdge) return kEdgeKind;
  if (symbol == '\n') return kNewlineKind;
  return kWordBytes.Has(symbol) ? kWordKind : kOtherKind;
}

// Where something may happen: bit 4 * before + after, for the kinds on either side.
using AssertionMask = uint16_t;
inline constexpr AssertionMask kAnywhere = 0xffff;

constexpr bool Allows(AssertionMask mask, uint32_t before, uint32_t after) {
  return ((mask >> (4 * before + after)) & 1) != 0;
}

constexpr AssertionMask MaskWhere(auto holds) {
  AssertionMask mask = 0;
  for (uint32_t bit = 0; bit < 16; ++bit) {
    if (holds(bit / 4, bit % 4)) mask |= static_cast<AssertionMask>(1U << bit);
  }
  return mask;
}

}  // namespace kiln::impl::scan
