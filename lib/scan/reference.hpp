#pragma once

#include "scan/query.hpp"

namespace kiln::impl::scan {

// The oracle: runs each rule's automaton one symbol at a time, with none of the kernels' tables.
// Region r is from bounds[r] to bounds[r + 1]. Returns the pairs that occur, in order.
std::vector<Pair> ScanByReference(const Source& source, std::string_view haystack,
                                  std::span<const uint32_t> bounds);

}  // namespace kiln::impl::scan
