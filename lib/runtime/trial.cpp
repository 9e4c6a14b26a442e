#include "runtime/trial.hpp"

#include "core/os/helper.hpp"

namespace kiln {

std::string TrialDeviceName(const Cache& cache) { return cache.EntryName("device", {}); }

TrialResult RunTrial(const Provider& provider, const Cache& cache, const std::string& family,
                     const std::string& recipe) {
  const HelperExit exit = RunHelper(HelperPath("kiln-trial"),
                                    {std::to_string(provider.id), TrialDeviceName(cache),
                                     ToText(cache.directory()), family, recipe},
                                    kSecondsForTrial);
  if (exit.kind == HelperExit::Kind::kUnknown) return TrialResult::kUnknown;
  if (exit.kind != HelperExit::Kind::kExited) return TrialResult::kCrashed;
  switch (exit.status) {
    case kTrialPassed:
      return TrialResult::kPassed;
    case kTrialFailed:
      return TrialResult::kFailed;
    case kTrialOutOfMemory:
      return TrialResult::kOutOfMemory;
    case kTrialNotRun:
      return TrialResult::kUnknown;
    default:
      return TrialResult::kCrashed;
  }
}

}  // namespace kiln
