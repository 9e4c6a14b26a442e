#pragma once

#include "postdata/parameters.hpp"
#include "postdata/progress.hpp"

namespace kiln::postdata {

// Deletes the data files and the metadata, unless anything there contradicts the wishes.
void Reset(const Path& path, const Wishes& wishes, const Listener& listener);

}  // namespace kiln::postdata
