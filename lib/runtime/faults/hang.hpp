// A device that never finishes its work. No API can cancel that work, so Kiln walks away from it.
#pragma once

#include "core/error.hpp"

namespace kiln::impl {

class Hang : public Failure {
 public:
  explicit Hang(const std::string& message) : Failure(KILN_ERROR_DEVICE, message) {}
};

inline bool IsHang(const Failure& failure) {
  return dynamic_cast<const Hang*>(&failure) != nullptr;
}

// Seconds to wait for work whose time cannot be predicted. Some drivers compile at a first launch.
inline constexpr double kUsualPatience = 120;

// Returns KILN_DEVICE_TIMEOUT if the user has set it, or else `seconds`. Fails on a bad setting.
double PatienceOr(double seconds);

}  // namespace kiln::impl
