// The two ways to run a family's call on a context's queue. Each takes the queue's lock, and
// refuses a device that has been dropped.
#pragma once

#include <functional>

#include "runtime/context.hpp"
#include "runtime/programs/family.hpp"

namespace kiln::impl {

// A failure of work that an earlier call queued. Repeating this call, even on another provider,
// would only hide it.
class EarlierFailure : public Failure {
 public:
  explicit EarlierFailure(const Failure& failure) : Failure(failure) {}
};

// For work that returns before it is done, or that changes its input. A fault is an error, here or
// at the next call that waits.
void RunOnce(Context& context, const std::function<void()>& work);

// For work that waits for its results, and leaves its input as it is. After a fault it is repeated.
void RunUntilRight(Context& context, const Family& family, const std::function<void()>& work);

}  // namespace kiln::impl
