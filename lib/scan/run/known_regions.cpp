#include "scan/run/known_regions.hpp"

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "scan/compile/rules.hpp"

namespace kiln::impl::scan {
namespace {

// Both texts pass the filter, so only the automata tell them apart. The NFA needs a jump for the
// pairs of digits, and a loop for the letter.
constexpr std::string_view kPattern = R"( plant+ed_(?:[0-9][0-9])+;)";
constexpr std::string_view kMatching = "a planted_2468; ";
constexpr std::string_view kNearMiss = "a planted_2468: ";
static_assert(kMatching.size() == kKnownRegionBytes && kNearMiss.size() == kKnownRegionBytes);

constexpr uint32_t kTexts = 1 << kKnownRegions;

}  // namespace

std::unique_ptr<const KnownRegions> MakeKnownRegions() {
  const Tables tables = Compile({.patterns = {std::string(kPattern)}}).tables;
  const FilterTables& filter = tables.filter;
  auto made = std::make_unique<KnownRegions>();
  KnownRegions& known = *made;
  if (filter.triggers.size() != 1 || filter.slots.size() != std::size(known.slots) ||
      tables.dfa_cells.size() > std::size(known.cells) ||
      tables.nfa_words.size() > std::size(known.nfa_words)) {
    Fail(KILN_ERROR_INTERNAL, "the known rule does not fit its tables");
  }
  known.filter = filter.header;
  std::memcpy(known.entries, filter.entries.data(), sizeof known.entries);
  std::ranges::copy(filter.coarse, known.coarse);
  std::ranges::copy(filter.slots, known.slots);
  known.trigger = filter.triggers.front();
  known.header = tables.headers.front();
  std::ranges::copy(tables.dfa_cells, known.cells);
  std::ranges::copy(tables.nfa_words, known.nfa_words);
  for (size_t region = 0; region < kKnownRegions; ++region) {
    known.bounds[region + 1] = known.bounds[region] + kKnownRegionBytes;
    for (uint32_t text = 0; text < kTexts; ++text) {
      std::ranges::copy((text >> region & 1) != 0 ? kMatching : kNearMiss,
                        &known.texts[text][known.bounds[region]]);
    }
  }
  return made;
}

uint32_t KnownText(uint64_t launch) { return 1 + static_cast<uint32_t>(launch % (kTexts - 1)); }

bool IsKnownAnswer(const KnownRegions& known, const LaunchResults& answer, uint32_t text) {
  if (answer.known_count != static_cast<uint32_t>(std::popcount(text))) return false;
  uint32_t regions = 0;
  for (const auto& [region, rule, at] : std::span(answer.known_marks).first(answer.known_count)) {
    // The match begins at its region's second byte.
    if (region >= kKnownRegions || rule != 0 ||
        at != known.bounds[region] + 1 + known.trigger.position) {
      return false;
    }
    regions |= 1U << region;
  }
  return regions == text;
}

// Each hands over in the middle of its match, so that it uses all three sets.
void AppendKnownJobs(std::vector<Job>& jobs, std::vector<uint64_t>& sets) {
  for (int32_t begin = 0; begin < kKnownBytes; begin += kKnownRegionBytes) {
    const int32_t end = begin + kKnownRegionBytes;
    jobs.push_back({.rule = 0,
                    .region = 0,
                    .at = begin,
                    .handover = begin + (kKnownRegionBytes / 2),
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
bool IsKnownAnswer(std::span<const Job, kKnownRegions> jobs, uint32_t text) {
  for (uint32_t region = 0; region < kKnownRegions; ++region) {
    const Job& job = jobs[region];
    const uint32_t status = (text >> region & 1) != 0 ? kMatched : kEnded;
    if (job.status != status || job.at != job.end - 1) return false;
  }
  return true;
}

}  // namespace kiln::impl::scan
