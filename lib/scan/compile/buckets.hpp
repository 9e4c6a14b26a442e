#pragma once

#include "scan/compile/window.hpp"

namespace kiln::scan {

// Windows that the filter looks for together, as their union.
struct Bucket {
  Window window;
  std::vector<uint32_t> members;  // Indexes of the windows.
};

// At most `count` buckets, chosen so that their unions stay rare.
std::vector<Bucket> FillBuckets(std::span<const Window> windows, size_t count);

}  // namespace kiln::scan
