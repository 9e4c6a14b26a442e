// A crash can leave a torn label, zeros or junk at the end of a file, and length is the only record
// of progress. So the ends are recomputed before anything is built on them.
#pragma once

#include <map>

#include "postdata/commands/task.hpp"

namespace kiln::impl::postdata {

// Returns, for each file of the task's range that ends badly, the number of labels before the
// trouble. It changes nothing. Damage that goes deeper than a crash could is a KILN_ERROR_DAMAGED.
std::map<uint64_t, uint64_t> FindBadTails(Task& task, const Directory& directory);

// Fails unless each file still ends in the right label. Call it at the end of a job.
void RequireSoundEnds(Task& task);

}  // namespace kiln::impl::postdata
