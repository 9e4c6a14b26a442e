// The traces, as data.
#pragma once

#include <span>

#include "cl/trace/shared.h"

namespace kiln::impl::trace {

// A chip's preprocessed trace is at twice its number, and its main trace follows.
std::span<const Layout> Layouts();

}  // namespace kiln::impl::trace
