// The regions that are planted in every launch, and what must be found in them.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cl/scan/shared.h"

namespace kiln::impl::scan {

std::unique_ptr<const Plant> MakePlant();

// Which of its texts a launch scans. Consecutive ones differ, so that old results do not pass for
// new ones, and each has a match, so that zeros do not pass either.
uint32_t PlantedText(uint64_t launch);

bool IsPlantedAnswer(const LaunchResults& answer, uint32_t text);

// For `simulate`: appends a job for each planted region, and its sets.
void AppendPlantedJobs(std::vector<Job>& jobs, std::vector<uint64_t>& sets);
bool IsPlantedAnswer(std::span<const Job, kPlantedRegions> jobs, uint32_t text);

}  // namespace kiln::impl::scan
