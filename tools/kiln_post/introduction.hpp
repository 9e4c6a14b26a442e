#pragma once

#include <span>

#include "kiln_post/display.hpp"

namespace kiln::impl::tools {

// Says what the job is, and which providers work on it. Warns if none of them is a GPU.
void Introduce(const Arguments& arguments, std::span<const uint32_t> providers,
               const kiln_postdata_outline& outline, Display& display);

}  // namespace kiln::impl::tools
