#pragma once

#include "postdata/commands/parameters.hpp"
#include "postdata/pool/device_pool.hpp"

namespace kiln::impl::postdata {

// Records the best nonce among the stored labels of the requested range.
void FindNonce(const Path& path, const RequestedParameters& requested, DevicePool& pool);

}  // namespace kiln::impl::postdata
