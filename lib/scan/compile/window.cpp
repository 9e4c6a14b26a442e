#include "scan/compile/window.hpp"

#include <cmath>

namespace kiln::scan {
namespace {

// Rough shares, in thousandths.
constexpr float ShareOf(uint32_t byte) {
  constexpr std::array<float, 26> kLetters{38, 10, 24, 20, 62, 15, 9,  11, 40, 1, 4, 23, 17,
                                           37, 35, 22, 1,  35, 35, 54, 16, 6,  4, 6, 11, 1};
  if (byte >= 'a' && byte <= 'z') return kLetters.at(byte - 'a');
  if (byte >= 'A' && byte <= 'Z') return 0.5F + (kLetters.at(byte - 'A') / 6);
  if (byte >= '0' && byte <= '9') return byte <= '2' ? 9 : 4;
  if (byte == ' ') return 160;
  if (byte == '\n' || byte == '_') return 30;
  if (std::string_view("\t\"(),-./:=*", 11).find(static_cast<char>(byte)) != std::string_view::npos)
    return 9;
  if (byte == 0) return 5;
  return byte > ' ' && byte < 0x7f ? 2.5F : 0.1F;
}

// The share of any subset of each eight consecutive bytes.
using ShareTable = std::array<std::array<float, 256>, 32>;

constexpr ShareTable MakeShareTable() {
  float total = 0;
  for (uint32_t byte = 0; byte < 256; ++byte) total += ShareOf(byte);
  ShareTable table{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    const float share = ShareOf(byte) / total;
    const uint32_t bit = 1U << (byte % 8);
    std::array<float, 256>& subsets = table[byte / 8];
    for (uint32_t lower = 0; lower < bit; ++lower) subsets[bit | lower] = subsets[lower] + share;
  }
  return table;
}

}  // namespace

Window operator|(Window a, const Window& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] |= b[i];
  return a;
}

std::vector<Window> WindowsOf(const Automaton& automaton) {
  std::vector<Window> windows(automaton.size());
  for (uint32_t p = 0; p < automaton.size(); ++p) {
    // Where the region ends, the haystack has the next one's bytes.
    windows[p][0] = automaton.symbols(p).Has(kEdge) ? kAnyByte : automaton.symbols(p);
  }
  for (size_t place = 1; place < Window().size(); ++place) {
    for (uint32_t p = 0; p < automaton.size(); ++p) {
      if (automaton.positions[p].last) windows[p][place] = kAnyByte;
      for (const uint32_t next : automaton.follow[p]) windows[p][place] |= windows[next][place - 1];
    }
  }
  return windows;
}

float Likelihood(const Window& window) {
  static constexpr ShareTable table = MakeShareTable();
  float product = 1;
  for (const Symbols& place : window) {
    float share = 0;
    for (size_t word = 0; word < 4; ++word) {
      uint64_t bits = place.words[word];
      for (size_t group = 8 * word; bits != 0; ++group, bits >>= 8)
        share += table[group][bits & 0xff];
    }
    product *= share;
  }
  // Real bytes are far from independent, so rare windows are less rare than their product.
  const float root = std::sqrt(product);
  return root * std::sqrt(root);
}

}  // namespace kiln::scan
