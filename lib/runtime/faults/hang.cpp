#include "runtime/faults/hang.hpp"

#include <charconv>
#include <cmath>

#include "core/os/system.hpp"
#include "core/text.hpp"

namespace kiln::impl {

double PatienceOr(double seconds) {
  const std::string setting = Environment("KILN_DEVICE_TIMEOUT");
  const std::string_view text = Trim(setting);
  if (text.empty()) return seconds;
  uint32_t chosen = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), chosen);
  if (error != std::errc() || end != text.data() + text.size()) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "KILN_DEVICE_TIMEOUT is {}; it must be a whole number of seconds, or 0 for no limit",
         Quote(setting));
  }
  return chosen == 0 ? HUGE_VAL : chosen;
}

}  // namespace kiln::impl
