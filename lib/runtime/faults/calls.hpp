// How a family runs a call: once, or until the device gets it right.
#pragma once

#include <functional>

#include "runtime/context.hpp"
#include "runtime/programs/family.hpp"

namespace kiln::impl {

// A failure that repeating the call, even on another provider, would only hide. One of work that an
// earlier call queued is such.
class FinalFailure : public Failure {
 public:
  explicit FinalFailure(const Failure& failure) : Failure(failure) {}
};

// Calls PrepareProgram, and then runs `work` with the queue's lock. This is for work that returns
// before it is done, or that changes its input. A fault is an error, here or at the next call that
// waits. `control` can cancel it only before it begins.
void RunOnce(Context& context, const Family& family, const Control& control,
             const std::function<void()>& work);

// The same, for work that waits for its results, and leaves its input as it is. It is repeated
// after a fault, and `control` can interrupt it.
void RunUntilRight(Context& context, const Family& family, const Control& control,
                   const std::function<void()>& work);

// The same, for work that ends by downloading to `output`, which may be empty.
void RunUntilRight(Context& context, const Family& family, const Control& control,
                   std::span<const std::byte> output, const std::function<void()>& work);

// Tries `work` up to three times. After each failure, `recover` prepares the next try, or returns
// false if none could help.
void RepeatAfterFaults(const Context& context, const std::function<void()>& work,
                       const std::function<bool(const Failure&)>& recover);

// The failure's message, beginning with the name of the context's provider.
std::string WithProvider(const Context& context, const Failure& failure);

}  // namespace kiln::impl
