#include "scan/run/plant.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "scan/compile/rules.hpp"

namespace kiln::scan {
namespace {

// Both texts pass the filter, so only the walks of the DFAs tell them apart.
constexpr std::string_view kPattern = R"( planted_[0-9]+;)";
constexpr std::string_view kMatching = "a planted_2468; ";
constexpr std::string_view kNearMiss = "a planted_2468: ";
static_assert(kMatching.size() == kPlantedRegionBytes && kNearMiss.size() == kPlantedRegionBytes);

constexpr uint32_t kTexts = 1 << kPlantedRegions;

}  // namespace

std::unique_ptr<const Plant> MakePlant() {
  const Tables tables = Compile({.patterns = {std::string(kPattern)}}).tables;
  const FilterTables& filter = tables.filter;
  auto made = std::make_unique<Plant>();
  Plant& plant = *made;
  if (filter.triggers.size() != 1 || filter.slots.size() != std::size(plant.slots) ||
      tables.dfa_cells.size() > std::size(plant.cells)) {
    Fail(KILN_ERROR_INTERNAL, "the planted rule does not fit its tables");
  }
  plant.filter = filter.header;
  std::ranges::copy(filter.entries, plant.entries);
  std::ranges::copy(filter.slots, plant.slots);
  plant.trigger = filter.triggers.front();
  plant.header = tables.headers.front();
  std::ranges::copy(tables.dfa_cells, plant.cells);
  for (size_t region = 0; region < kPlantedRegions; ++region) {
    plant.bounds[region + 1] = plant.bounds[region] + kPlantedRegionBytes;
    for (uint32_t text = 0; text < kTexts; ++text) {
      std::ranges::copy((text >> region & 1) != 0 ? kMatching : kNearMiss,
                        &plant.texts[text][plant.bounds[region]]);
    }
  }
  return made;
}

uint32_t PlantedText(uint64_t launch) { return 1 + static_cast<uint32_t>(launch % (kTexts - 1)); }

bool IsPlantedAnswer(std::span<const uint32_t, kPlantedResultWords> answer, uint32_t text) {
  const std::span found = answer.subspan<1, kPlantedRegions>();
  const std::span settled = answer.subspan<1 + kPlantedRegions, kPlantedRegions>();
  for (uint32_t region = 0; region < kPlantedRegions; ++region) {
    if (found[region] != (text >> region & 1) || settled[region] != found[region]) return false;
  }
  return answer.front() == 0;
}

}  // namespace kiln::scan
