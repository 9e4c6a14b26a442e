// A crash can leave a torn label, zeros or junk at the end of a file, and length is the only record
// of progress. So the ends are recomputed before anything is built on them.
#pragma once

#include <map>

#include "postdata/pool/device_pool.hpp"
#include "postdata/storage/directory.hpp"

namespace kiln::impl::postdata {

// For each file of the range that ends badly, the number of labels before the trouble. Changes
// nothing. Damage that goes deeper than a crash could is a KILN_ERROR_DAMAGED.
std::map<uint64_t, uint64_t> FindBadTails(const Directory& directory, const Parameters& parameters,
                                          FileRange range, DevicePool& pool);

// At the end of a job: fails unless the last label of each file is right.
void RequireSoundEnds(const Place& place, const Parameters& parameters, FileRange range,
                      DevicePool& pool);

}  // namespace kiln::impl::postdata
