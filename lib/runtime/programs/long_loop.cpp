#include "cl/embedded.hpp"
#include "runtime/devices/drivers.hpp"
#include "runtime/programs/choice.hpp"

namespace kiln::impl {
namespace {

constexpr uint32_t kLoopTurns = 1 << 18;

uint32_t RunLongLoop(Queue& queue) {
  const Variant variant{.shape = "cpu", .form = Form::kPlain};
  Program& program = queue.Load({"loop", variant, embedded::long_loop, "-cl-std=CL1.2 -w"});
  const std::shared_ptr<DeviceMemory> result = queue.backend().Allocate(sizeof(uint32_t));
  queue.Launch(program, "long_loop", {1, 1}, std::to_array<Argument>({result.get(), kLoopTurns}));
  uint32_t state = 0;
  queue.DownloadUnchecked(*result, 0, std::as_writable_bytes(std::span(&state, 1)));
  return state;
}

// Returns the number of turns after which the kernel has this state, or 0 if it never has.
uint32_t TurnsUpTo(uint32_t last_state) {
  uint32_t state = 1;
  for (uint32_t turn = 1; turn <= kLoopTurns; ++turn) {
    state = ((state ^ state >> 15) * 0x2c1b3c6d) + 1;
    if (state == last_state) return turn;
  }
  return 0;
}

}  // namespace

void RequireWholeLoops(Queue& queue) {
  const Context& context = queue.context();
  if (context.cache().Load("whole-loops", {embedded::long_loop})) return;
  uint32_t turns = 0;
  queue.Attempt([&] { turns = TurnsUpTo(RunLongLoop(queue)); }, Control());
  if (turns == 0) Fail(KILN_ERROR_DEVICE, "{} gets a simple loop wrong", context.title());
  if (turns < kLoopTurns) {
    throw EnvironmentError(
        KILN_ERROR_DEVICE,
        fmt::format("{} breaks off a loop after {} turns without an error, so its "
                    "results cannot be trusted; update it, or use another provider",
                    DriverTitle(context.provider()), turns));
  }
  context.cache().Store("whole-loops", {embedded::long_loop}, "\n");
}

}  // namespace kiln::impl
