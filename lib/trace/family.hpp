// SP1's traces.
#pragma once

#include "runtime/programs/family.hpp"
#include "trace/arguments.hpp"

namespace kiln::impl::trace {

extern const Family kFamily;

// The Global chip has programs of its own, so that only its users wait for them to compile.
namespace global {
extern const Family kFamily;
}

// Generates on the host or the device. It waits, and repeats faulty work, only if the trace or its
// summary goes to the host.
void Generate(Context& context, const Request& request, const Control& control);

}  // namespace kiln::impl::trace
