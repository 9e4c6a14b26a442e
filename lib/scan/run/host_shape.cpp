// The build defines HOST_SHAPE as one of the names in the header.
#include "scan/run/host_shape.hpp"

#include "cl/common/host_dialect.hpp"

namespace kiln::impl::scan {
namespace {

#include "cl/scan/scan_cpu.cl"

constexpr uint32_t kNever = UINT32_MAX;

// The host is trusted, so there is no check group, and it has no watchdog to limit its work.
uint32_t FindInTile(const HostScan& scan, uint32_t tile, uint32_t round, Mark* marks,
                    uint32_t most) {
  uint64_t scratch[kWalkShareWords];
  struct {
    uint32_t count;
    LaunchResults launch;
  } results{};
  find(scan.haystack, 0, scan.size, 0, scan.bounds, scan.regions, scan.has_start ? 1 : 0,
       scan.has_end ? 1 : 0, scan.locates ? 1 : 0, scan.filter, scan.entries, scan.slots,
       scan.triggers, scan.headers, scan.rules, scan.cells, scan.nfa_words, scratch, 1, scan.notes,
       scan.note_count, marks, most, reinterpret_cast<uint32_t*>(&results), nullptr, 0, 0, round,
       kNever, kNever, nullptr, tile, tile);
  return results.count;
}

void SimulateJob(const HostScan& scan, Job& job, uint64_t* sets) {
  constexpr int kFuel = 1 << 22;
  simulate(scan.haystack, 0, scan.headers, scan.nfa_words, &job, 1 + kKnownRegions, sets,
           scan.filter->first_checked, kFuel, nullptr, 0, nullptr, 0, 0);
}

}  // namespace

const HostShape HOST_SHAPE{.find = FindInTile, .simulate = SimulateJob};

}  // namespace kiln::impl::scan
