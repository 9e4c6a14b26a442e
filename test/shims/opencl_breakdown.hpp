// The part of the shim that breaks a device down under any family, whatever its kernels are. Tools
// get it with SHIM_BREAKDOWN=KIND:AFTER, where KIND is a number from the list below.
#pragma once

#include <cstdint>
#include <limits>

namespace kiln::test {

struct Breakdown {
  enum class Kind : uint8_t {
    kNone,
    kZeros,     // Reads give zeros.
    kSkipped,   // Launches do nothing.
    kStale,     // Reads leave their destination as it was.
    kLost,      // Launches and reads fail.
    kCutShort,  // Only the first half of a launch's work-groups run.
    kHung,      // A launch never completes.
  };

  Kind kind = Kind::kNone;
  // It spares this many of the commands that it could strike, and then strikes so many.
  uint64_t after = 0;
  uint64_t strikes = std::numeric_limits<uint32_t>::max();
};

void BreakDown(const Breakdown& breakdown);
// Since BreakDown.
uint64_t StrikesSoFar();

// For the shim's hooks: whether this kind of breakdown strikes the command at hand.
bool Strikes(Breakdown::Kind kind);

}  // namespace kiln::test
