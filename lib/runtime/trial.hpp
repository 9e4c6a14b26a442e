// A program's first check, repeated by kiln-trial in a process that may crash without harm.
#pragma once

#include <cstdint>
#include <string>

#include "runtime/cache.hpp"

namespace kiln {

// kiln-trial's exit statuses. A driver that calls exit() is unlikely to choose one of them.
inline constexpr int kTrialPassed = 70;
inline constexpr int kTrialFailed = 71;
inline constexpr int kTrialNotRun = 72;
inline constexpr int kTrialOutOfMemory = 73;

// Several times the slowest compile that has been seen.
inline constexpr unsigned kSecondsForTrial = 300;

enum class TrialResult : uint8_t {
  kPassed,
  kFailed,       // The check gave an error, and the process lived.
  kCrashed,      // Or hung.
  kOutOfMemory,  // So it may not have come as far as a crash.
  kUnknown,
};

// Tells the helper's provider from another that has the same id there.
std::string TrialDeviceName(const Cache& cache);

// `recipe` is whatever the family needs to repeat the check.
TrialResult RunTrial(const Provider& provider, const Cache& cache, const std::string& family,
                     const std::string& recipe);

}  // namespace kiln
