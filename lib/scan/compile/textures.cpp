#include "scan/compile/textures.hpp"

#include <cmath>
#include <span>

namespace kiln::scan {
namespace {

constexpr bool IsAmong(uint32_t byte, std::string_view some) {
  return some.find(static_cast<char>(byte)) != std::string_view::npos;
}

// Rough counts in a thousand bytes.
constexpr float CountIn(Texture texture, uint32_t byte) {
  constexpr std::array<float, 26> kLetters{38, 10, 24, 20, 62, 15, 9,  11, 40, 1, 4, 23, 17,
                                           37, 35, 22, 1,  35, 35, 54, 16, 6,  4, 6, 11, 1};
  constexpr float kSeldom = 0.05F;
  const bool is_lower = byte >= 'a' && byte <= 'z';
  const bool is_upper = byte >= 'A' && byte <= 'Z';
  const bool is_digit = byte >= '0' && byte <= '9';
  const bool is_printable = byte >= ' ' && byte < 0x7f;
  const bool is_separator = IsAmong(byte, " \t\n\"(),-./:=*");
  const float letter = is_lower || is_upper ? kLetters.at((byte & 0x1f) - 1) : 0;
  switch (texture) {
    case kProse:
      if (is_lower) return letter;
      if (is_upper) return 0.5F + (letter / 10);
      if (byte == ' ') return 160;
      if (byte == '\n' || byte == '_') return 30;
      if (is_separator) return 9;
      return is_printable ? 3 : kSeldom;
    case kCapitals:
      if (is_upper) return letter;
      if (byte == '_') return 90;
      return is_digit || is_separator ? 6 : kSeldom;
    case kDigits:
      if (is_digit) return 85;
      return is_separator ? 11 : kSeldom;
    case kHex:
      if (is_digit || (byte >= 'a' && byte <= 'f')) return 55;
      if (byte == '-') return 100;
      return is_separator || (byte >= 'A' && byte <= 'F') ? 5 : kSeldom;
    case kBase64:
      return is_lower || is_upper || is_digit || IsAmong(byte, "+/") ? 15 : kSeldom;
    case kBinary:
      if (byte == 0) return 400;
      return byte == 0xff ? 50 : 2;
    case kForeign:
      if (byte == ' ' || byte == 0xd0 || byte == 0xd1) return 100;
      return byte >= 0x80 && byte < 0xf0 ? 6 : 0.5F;
    default:
      if (byte == ' ') return 500;
      return is_separator || IsAmong(byte, "0#_|") ? 25 : 0.5F;
  }
}

// The shares of any subset of each four consecutive values.
class ShareTable {
 public:
  explicit ShareTable(uint32_t (*value_of)(uint32_t byte)) {
    for (uint8_t t = 0; t < kTextureCount; ++t) {
      float total = 0;
      for (uint32_t byte = 0; byte < 256; ++byte) total += CountIn(Texture{t}, byte);
      for (uint32_t byte = 0; byte < 256; ++byte) {
        const float share = CountIn(Texture{t}, byte) / total;
        const uint32_t value = value_of(byte);
        for (uint32_t subset = 0; subset < 16; ++subset) {
          if ((subset >> (value % 4) & 1) != 0) subsets_[value / 4][subset][t] += share;
        }
      }
    }
  }

  // Of the values whose bits are set.
  [[nodiscard]] Shares Sum(std::span<const uint64_t> words) const {
    Shares shares{};
    for (size_t word = 0; word < words.size(); ++word) {
      for (uint64_t bits = words[word]; bits != 0;) {
        const int group = std::countr_zero(bits) / 4;
        const Shares& some = subsets_[(16 * word) + group][(bits >> (4 * group)) & 0xf];
        for (size_t t = 0; t < kTextureCount; ++t) shares[t] += some[t];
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
  static const ShareTable table([](uint32_t byte) { return CODE_OF(byte, uint32_t); });
  return codes == kAnyCode ? kCertain : table.Sum({&codes, 1});
}

float Blend(const Shares& product) {
  // The letters of words are far from independent, so they are less rare than their product.
  const auto of_words = [](float rarity) {
    const float root = std::sqrt(rarity);
    return root * std::sqrt(root);
  };
  float others = 0.2F * of_words(product[kCapitals]);
  for (size_t t = kDigits; t < kTextureCount; ++t) others += 0.5F * product[t];
  return of_words(product[kProse]) + others;
}

}  // namespace kiln::scan
