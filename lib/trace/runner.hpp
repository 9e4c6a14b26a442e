#pragma once

#include "trace/arguments.hpp"

namespace kiln::impl::trace {

// On the host or the device. It waits, and repeats faulty work, only if the trace or its summary
// goes to the host.
void Generate(Context& context, const Request& request);

}  // namespace kiln::impl::trace
