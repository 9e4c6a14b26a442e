// What a context's driver does by itself, to set beside Kiln's work.
#pragma once

#include "kiln_bench/device.hpp"

namespace kiln::impl::tools {

// These three queue a copy of a whole buffer, through OpenCL or CUDA.
void DriverCopy(const BenchDevice& device, const Buffer<char>& from, const Buffer<char>& to);
void DriverWrite(const BenchDevice& device, const char* from, const Buffer<char>& to);
void DriverRead(const BenchDevice& device, const Buffer<char>& from, char* to);

// The highest clock rate of a card that is reached through CUDA, in hertz.
double CudaClockRate(const BenchDevice& device);

}  // namespace kiln::impl::tools
