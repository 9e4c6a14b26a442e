// What the rest of the runtime sees of CUDA. The driver is loaded at run time, never linked.
#pragma once

#include <memory>
#include <vector>

#include "kiln/cuda.h"
#include "runtime/backend.hpp"
#include "runtime/devices/provider.hpp"

namespace kiln::impl {

// Cards that can run Kiln's CUDA kernels. Says in `unavailable` why others cannot.
std::vector<Provider> DiscoverCuda(std::vector<Unavailable>& unavailable);

// Memory that comes and goes is taken from the device's pool, in the stream's order.
enum class CudaMemoryUse : uint8_t { kLasting, kChanging };

std::unique_ptr<Backend> ConnectCuda(const Provider& provider, CudaMemoryUse use);

// Checks a client's stream, and says how to connect to it.
ClientQueue AdoptStream(CUstream_st* stream);

// Fails unless kernels on this CUDA backend can reach the client's memory.
void RequireCudaMemory(const Backend& backend, uint64_t address, uint64_t size);

}  // namespace kiln::impl
