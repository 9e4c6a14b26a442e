#pragma once

#include <sodium.h>

#include "core/error.hpp"

namespace kiln::impl {

// Call this before using libsodium. Further calls do nothing.
inline void StartSodium() {
  if (sodium_init() < 0) Fail(KILN_ERROR_INTERNAL, "libsodium cannot start");
}

}  // namespace kiln::impl
