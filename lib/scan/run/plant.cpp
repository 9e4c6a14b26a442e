#include "scan/run/plant.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "scan/compile/rules.hpp"

namespace kiln::impl::scan {
namespace {

// Both texts pass the filter, so only the automata tell them apart. The NFA needs a jump for the
// pairs of digits, and a loop for the letter.
constexpr std::string_view kPattern = R"( plant+ed_(?:[0-9][0-9])+;)";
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
      tables.dfa_cells.size() > std::size(plant.cells) ||
      tables.nfa_words.size() > std::size(plant.nfa_words)) {
    Fail(KILN_ERROR_INTERNAL, "the planted rule does not fit its tables");
  }
  plant.filter = filter.header;
  std::ranges::copy(filter.entries, plant.entries);
  std::ranges::copy(filter.slots, plant.slots);
  plant.trigger = filter.triggers.front();
  plant.header = tables.headers.front();
  std::ranges::copy(tables.dfa_cells, plant.cells);
  std::ranges::copy(tables.nfa_words, plant.nfa_words);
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

bool IsPlantedAnswer(const LaunchResults& answer, uint32_t text) {
  const std::span words(answer.planted);
  const std::span found = words.subspan<1, kPlantedRegions>();
  const std::span settled = words.subspan<1 + kPlantedRegions, kPlantedRegions>();
  for (uint32_t region = 0; region < kPlantedRegions; ++region) {
    if (found[region] != (text >> region & 1) || settled[region] != found[region]) return false;
  }
  return words.front() == 0;
}

// Each hands over in the middle of its match, so that it uses all three sets.
void AppendPlantedJobs(std::vector<Job>& jobs, std::vector<uint64_t>& sets) {
  for (int32_t begin = 0; begin < kPlantedBytes; begin += kPlantedRegionBytes) {
    const int32_t end = begin + kPlantedRegionBytes;
    jobs.push_back({.rule = 0,
                    .region = 0,
                    .at = begin,
                    .handover = begin + (kPlantedRegionBytes / 2),
                    .stop = end,
                    .begin = begin,
                    .end = end,
                    .is_probe = 0,
                    .sets = static_cast<uint32_t>(sets.size()),
                    .status = kRunning});
    sets.resize(sets.size() + 3);
  }
}

// A job ends at the last byte but one, where the two texts differ.
bool IsPlantedAnswer(std::span<const Job, kPlantedRegions> jobs, uint32_t text) {
  for (uint32_t region = 0; region < kPlantedRegions; ++region) {
    const Job& job = jobs[region];
    const uint32_t status = (text >> region & 1) != 0 ? kMatched : kEnded;
    if (job.status != status || job.at != job.end - 1) return false;
  }
  return true;
}

}  // namespace kiln::impl::scan
