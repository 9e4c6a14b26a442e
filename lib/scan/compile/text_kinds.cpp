#include "scan/compile/text_kinds.hpp"

#include <cmath>
#include <numeric>
#include <span>

namespace kiln::impl::scan {
namespace {

using ByteCounts = std::array<float, 256>;

// Rough counts in a thousand bytes of each kind of text.
constexpr std::array<ByteCounts, kTextKindCount> UsualCounts() {
  constexpr Symbols kDecimal = Symbols::Ranges("09");
  constexpr Symbols kSeparators = Symbols::Ranges("\t\n  \"\"(*,/::==");
  std::array<ByteCounts, kTextKindCount> counts{};
  // A later count replaces an earlier one.
  const auto set = [&](TextKind kind, const Symbols& bytes, float count) {
    bytes.ForEach([&](uint32_t byte) { counts[kind][byte] = count; });
  };
  for (ByteCounts& of_kind : counts) of_kind.fill(0.05F);

  set(kProse, Symbols::Ranges(" ~"), 3);
  set(kProse, kSeparators, 9);
  set(kProse, Symbols::Ranges("\n\n__"), 30);
  set(kProse, Symbols::Of(' '), 160);
  constexpr std::array<float, 26> kLetters{38, 10, 24, 20, 62, 15, 9,  11, 40, 1, 4, 23, 17,
                                           37, 35, 22, 1,  35, 35, 54, 16, 6,  4, 6, 11, 1};
  for (size_t i = 0; i < kLetters.size(); ++i) {
    counts[kProse]['a' + i] = kLetters[i];
    counts[kProse]['A' + i] = 0.5F + (kLetters[i] / 10);
    counts[kCapitals]['A' + i] = kLetters[i];
  }
  set(kCapitals, kDecimal | kSeparators, 6);
  set(kCapitals, Symbols::Of('_'), 90);

  set(kDigits, kSeparators, 11);
  set(kDigits, kDecimal, 85);

  set(kHex, kSeparators | Symbols::Ranges("AF"), 5);
  set(kHex, Symbols::Ranges("09af"), 55);
  set(kHex, Symbols::Of('-'), 100);

  set(kBase64, Symbols::Ranges("++/9AZaz"), 15);

  set(kBinary, kAnyByte, 2);
  set(kBinary, Symbols::Of(0), 400);
  set(kBinary, Symbols::Of(0xff), 50);

  set(kForeign, kAnyByte, 0.5F);
  set(kForeign, Symbols::Range(0x80, 0xef), 6);
  set(kForeign, Symbols::Ranges("  \xd0\xd1"), 100);

  set(kTables, kAnyByte, 0.5F);
  set(kTables, kSeparators | Symbols::Ranges("##00__||"), 25);
  set(kTables, Symbols::Of(' '), 500);
  return counts;
}

// Holds the shares of every subset of each four consecutive values, so that sums take few steps.
class ShareTable {
 public:
  explicit ShareTable(uint32_t (*value_of)(uint32_t byte)) {
    constexpr std::array<ByteCounts, kTextKindCount> kCounts = UsualCounts();
    for (size_t t = 0; t < kTextKindCount; ++t) {
      const float total = std::accumulate(kCounts[t].begin(), kCounts[t].end(), 0.0F);
      for (uint32_t byte = 0; byte < 256; ++byte) {
        const float share = kCounts[t][byte] / total;
        const uint32_t value = value_of(byte);
        for (uint32_t subset = 0; subset < 16; ++subset) {
          if ((subset >> (value % 4) & 1) != 0) subsets_[value / 4][subset][t] += share;
        }
      }
    }
  }

  // Adds up the shares of the values whose bits are set.
  [[nodiscard]] Shares Sum(std::span<const uint64_t> words) const {
    Shares shares{};
    for (size_t word = 0; word < words.size(); ++word) {
      for (uint64_t bits = words[word]; bits != 0;) {
        const int group = std::countr_zero(bits) / 4;
        const Shares& some = subsets_[(16 * word) + group][(bits >> (4 * group)) & 0xf];
        for (size_t t = 0; t < kTextKindCount; ++t) shares[t] += some[t];
        bits &= ~(uint64_t{0xf} << (4 * group));
      }
    }
    return shares;
  }

 private:
  std::array<std::array<Shares, 16>, 64> subsets_{};
};

}  // namespace

Shares SharesOf(const Symbols& bytes) {
  static const ShareTable table([](uint32_t byte) { return byte; });
  return bytes == kAnyByte ? kCertain : table.Sum(std::span(bytes.words).first(4));
}

Shares SharesOf(Codes codes) {
  static const ShareTable table([](uint32_t byte) { return CODE_OF(byte); });
  return codes == kAnyCode ? kCertain : table.Sum({&codes, 1});
}

float Blend(const Shares& product) {
  // The letters of words are far from independent, so they are less rare than their product.
  const auto of_words = [](float rarity) {
    const float root = std::sqrt(rarity);
    return root * std::sqrt(root);
  };
  float others = 0.2F * of_words(product[kCapitals]);
  for (size_t t = kDigits; t < kTextKindCount; ++t) others += 0.5F * product[t];
  return of_words(product[kProse]) + others;
}

}  // namespace kiln::impl::scan
