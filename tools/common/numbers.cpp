#include <bit>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "common/tool.hpp"

namespace kiln::impl::tools {

uint64_t ParseNumber(std::string_view name, std::string_view text, uint64_t lowest,
                     uint64_t highest) {
  std::string_view digits = Trim(text);
  const bool hex = digits.starts_with("0x") || digits.starts_with("0X");
  if (hex) digits.remove_prefix(2);
  uint64_t value = 0;
  const char* const end = std::to_address(digits.end());
  const auto [stop, error] =
      std::from_chars(std::to_address(digits.begin()), end, value, hex ? 16 : 10);
  if (error != std::errc() || stop != end || value < lowest || value > highest) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is {}; it must be a whole number from {} to {}", name,
         Quote(text), lowest, highest);
  }
  return value;
}

uint64_t ParseScryptN(std::string_view name, std::string_view text) {
  const uint64_t n = ParseNumber(name, text);
  if (n < 2 || n > KILN_POST_MAX_N || !std::has_single_bit(n)) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is {}; N must be a power of two from 2 to {}", name, n,
         KILN_POST_MAX_N);
  }
  return n;
}

double ParseReal(std::string_view name, std::string_view text) {
  const std::string digits(Trim(text));
  char* stop = nullptr;
  const double value = std::strtod(digits.c_str(), &stop);
  if (*stop != '\0' || !std::isfinite(value) || value <= 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is {}; it must be a number above 0", name, Quote(text));
  }
  return value;
}

uint64_t ParseBytes(std::string_view name, std::string_view text) {
  const std::string lower = Lower(Trim(text));
  uint64_t unit = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    unit *= 1024;
    if (lower.ends_with(prefix + "b")) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is {}; sizes count in powers of 1024, so write {}iB",
           name, Quote(text), Printable(Trim(text).substr(0, lower.size() - 1)));
    }
    if (!lower.ends_with(prefix) && !lower.ends_with(prefix + "ib")) continue;
    const std::string number = lower.substr(0, lower.rfind(prefix));
    if (number.find('.') == std::string::npos) {
      return unit * ParseNumber(name, number, 1, kUnlimited / unit);
    }
    const double bytes = ParseReal(name, number) * static_cast<double>(unit);
    return ParseNumber(name, fmt::format("{:.0f}", bytes), 1);
  }
  return ParseNumber(name, text, 1);
}

}  // namespace kiln::impl::tools
