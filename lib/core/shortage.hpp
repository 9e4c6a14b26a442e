// The causes behind two failures of the standard library, for the library and the tools.
#pragma once

#include <string>
#include <system_error>

#include "core/os/system.hpp"
#include "core/sizes.hpp"

namespace kiln::impl {

inline constexpr const char* kRaiseAddressLimit = "raise the limit on address space (ulimit -v)";
inline constexpr const char* kRaiseThreadLimit =
    "raise the limit on threads and processes (ulimit -u, or the container's)";

// Returns the message for a std::bad_alloc, without allocating.
inline const char* ExplainBadAlloc() {
  return HasAddressLimit()
             ? "the host is out of memory or of address space; raise the limit on that (ulimit -v)"
             : "the host is out of memory; close other programs or set a memory limit";
}

// std::thread and std::async throw this error when they cannot start a thread.
inline bool IsThreadShortage(const std::system_error& error) {
  return error.code() == std::errc::resource_unavailable_try_again;
}

inline std::string ExplainThreadShortage() {
  // Each thread needs addresses for its stack.
  const bool lacks_addresses = AddressSpaceLeft() < 128 * kMiB;
  return std::string("cannot start a thread; ") +
         (lacks_addresses ? kRaiseAddressLimit : kRaiseThreadLimit);
}

}  // namespace kiln::impl
