#pragma once

#include "runtime/work/queue.hpp"

namespace kiln::impl {

// Mesa 22's llvmpipe ends a work-item's loops after 65,535 turns in all, without an error. Known
// answers are too short to show that, and real work is not. So this runs one long loop on an OpenCL
// queue, and throws an EnvironmentError if the driver breaks it off. The cache remembers a driver
// that passes, and the queue then stays unused.
void RequireWholeLoops(Queue& queue);

}  // namespace kiln::impl
