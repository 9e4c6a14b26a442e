#pragma once

#include "runtime/backend.hpp"
#include "runtime/cuda/connection.hpp"

namespace kiln::impl {

// On the client's stream, which is neither waited for nor destroyed.
std::unique_ptr<Backend> ConnectCudaOn(const std::shared_ptr<Connection>& connection,
                                       CUstream stream);

// For a backend that is CUDA's.
const Connection& ConnectionOf(const Backend& backend);

}  // namespace kiln::impl
