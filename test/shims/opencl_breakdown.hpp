// The part of the shim that breaks a device down under any family, whatever its kernels are. Tools
// get it with SHIM_BREAKDOWN=KIND:AFTER, where KIND is a number from the list below.
#pragma once

#include <cstdint>
#include <limits>

struct _cl_command_queue;

namespace kiln::test {

struct Breakdown {
  enum class Kind : uint8_t {
    kNone,
    kZeros,         // Reads give zeros.
    kSkipped,       // Launches do nothing.
    kStale,         // Reads leave their destination as it was.
    kLost,          // Launches and reads fail.
    kCutShort,      // Only the first half of a launch's work-groups run.
    kHung,          // A launch never completes.
    kLostWrite,     // Writes do nothing.
    kLate,          // A launch, and all behind it, waits for RunLateWork.
    kLateTransfer,  // So does a read or a write.
  };

  Kind kind = Kind::kNone;
  // It spares this many of the commands that it could strike, and then strikes so many.
  uint64_t after = 0;
  uint64_t strikes = std::numeric_limits<uint32_t>::max();
};

void BreakDown(const Breakdown& breakdown);
// Since BreakDown.
uint64_t StrikesSoFar();

// Ends the breakdown, and runs the late work to its end. Returns how many commands had been held.
uint64_t RunLateWork();

// For the shim's hooks: whether this kind of breakdown strikes the command at hand.
bool Strikes(Breakdown::Kind kind);
// Holds back what is queued next, if this kind strikes.
void DelayIfStruck(Breakdown::Kind kind, _cl_command_queue* queue);

}  // namespace kiln::test
