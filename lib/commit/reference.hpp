// The encoding and the tree on the host. It is the oracle, and serves where there is no driver.
#pragma once

#include "commit/job.hpp"

namespace kiln::impl::commit {

// Twiddle i is the point at which row 2i is evaluated. The table for fewer rows is its beginning.
std::vector<uint32_t> Twiddles(uint64_t rows);

// The value in this row of the polynomial with these coefficients. It owes nothing to the
// transform.
uint32_t Evaluate(std::span<const uint32_t> coefficients, uint64_t row);

// All of the job's memory is the host's.
Opened RunOnHost(const Job& job, const Control& control);

}  // namespace kiln::impl::commit
