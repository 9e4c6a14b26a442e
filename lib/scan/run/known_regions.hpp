// The known regions, which every launch scans beside the client's, and what must be found in them.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cl/scan/shared.h"

namespace kiln::impl::scan {

std::unique_ptr<const KnownRegions> MakeKnownRegions();

// Which of its texts a launch scans. Consecutive ones differ, so that old results do not pass for
// new ones, and each has a match, so that zeros do not pass either.
uint32_t KnownText(uint64_t launch);

bool IsKnownAnswer(const KnownRegions& known, const LaunchResults& answer, uint32_t text);

// For `simulate`: appends a job for each known region, and its sets.
void AppendKnownJobs(std::vector<Job>& jobs, std::vector<uint64_t>& sets);
bool IsKnownAnswer(std::span<const Job, kKnownRegions> jobs, uint32_t text);

}  // namespace kiln::impl::scan
