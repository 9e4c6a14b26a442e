// The recursion traces on the host, and the check of any chip's records. Records need no alignment.
#pragma once

#include <cstddef>

#include "core/control.hpp"
#include "trace/table.hpp"

namespace kiln::impl::trace {

void GenerateOnHost(const Layout& layout, std::span<const std::byte> records, uint64_t height,
                    uint32_t* output, const Control& control = Control());

// Whether `row` is the row of `record`, or of padding if that is empty. The row of a record that is
// not valid is unspecified, so any will do.
bool MayBeRowOf(const Layout& layout, std::span<const std::byte> record,
                std::span<const uint32_t> row);

// Fails with the first bad record, counting from `first_index`.
void CheckOnHost(const Layout& layout, std::span<const std::byte> records,
                 uint64_t first_index = 0);

}  // namespace kiln::impl::trace
