#pragma once

#include "postdata/commands/parameters.hpp"
#include "postdata/pool/progress.hpp"

namespace kiln::impl::postdata {

// Deletes the data files and the metadata, unless anything there contradicts the request.
void Reset(const Path& path, const RequestedParameters& requested, const Listener& listener);

}  // namespace kiln::impl::postdata
