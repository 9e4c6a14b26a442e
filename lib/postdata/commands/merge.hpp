#pragma once

#include <span>

#include "postdata/commands/parameters.hpp"
#include "postdata/pool/device_pool.hpp"

namespace kiln::impl::postdata {

// Gives `destination` the longest version of each file, the best nonce, and the key if a part has
// it. Checks everything first. Can be interrupted and run again.
void Merge(const Path& destination, std::span<const Path> parts,
           const RequestedParameters& requested, bool move, DevicePool& pool);

}  // namespace kiln::impl::postdata
