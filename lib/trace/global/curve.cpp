#include "trace/global/curve.hpp"

#include <algorithm>

#include "koalabear/field.hpp"

namespace kiln::impl::trace::global {

using namespace koalabear;

namespace {

constexpr Septic kLinearTerm{{FromCanonical(45)}};
constexpr Septic kConstantTerm{{0, 0, 0, FromCanonical(41)}};

Point FromCanonicalWords(Point::Words words) {
  for (uint32_t& word : words) word = FromCanonical(word);
  return Point::Of(words);
}

Septic Slope(const Point& a, const Point& b) {
  if (a.x != b.x) return (b.y - a.y) * Inverse(b.x - a.x);
  const Septic square = Square(a.x);
  return (square + square + square + kLinearTerm) * Inverse(a.y + a.y);
}

}  // namespace

Point Point::Of(std::span<const uint32_t> words) {
  Point point;
  std::ranges::copy(words.first(kDegree), point.x.coefficients.begin());
  std::ranges::copy(words.subspan(kDegree, kDegree), point.y.coefficients.begin());
  return point;
}

Point::Words Point::words() const {
  Words all{};
  std::ranges::copy(x.coefficients, all.begin());
  std::ranges::copy(y.coefficients, all.begin() + kDegree);
  return all;
}

Point::Words Point::canonical_words() const {
  Words all = words();
  for (uint32_t& word : all) word = ToCanonical(word);
  return all;
}

Septic CurveAt(const Septic& x) { return ((Square(x) + kLinearTerm) * x) + kConstantTerm; }

Point operator+(const Point& a, const Point& b) {
  if (a == Point{}) return b;
  if (b == Point{}) return a;
  if (a.x == b.x && a.y == -b.y) return {};
  const Septic slope = Slope(a, b);
  const Septic x = Square(slope) - a.x - b.x;
  return {.x = x, .y = (slope * (a.x - x)) - a.y};
}

Point StartingPoint() {
  return FromCanonicalWords({0x01414213, 0x05623730, 0x09504880, 0x01688724, 0x02096980, 0x07856967,
                             0x01875376, 0x786b7c58, 0x5a364706, 0x6de80579, 0x776d2f31, 0x300a15b1,
                             0x7033ae83, 0x60c94b0a});
}

Point PaddingPoint() {
  return FromCanonicalWords({0x03718281, 0x08284590, 0x04523536, 0x00287471, 0x03526624, 0x09775724,
                             0x07093699, 0x4a89f850, 0x5eeb8d6c, 0x2724c55e, 0x190d4a23, 0x7eb56f65,
                             0x30de526c, 0x010de481});
}

}  // namespace kiln::impl::trace::global
