// The CPU shape on the host's own threads, with no driver.
#include "core/os/system.hpp"
#include "core/parallel.hpp"
#include "core/sizes.hpp"
#include "scan/run/kernels.hpp"

namespace kiln::impl::scan {
namespace {

class HostKernels final : public Kernels {
 public:
  explicit HostKernels(const HostShape& shape) : shape_(shape) {}

  void Prepare(Resident& /*rules*/) override {}

  std::shared_ptr<DeviceMemory> SetHaystack(const MemoryView& haystack,
                                            const Control& control) override {
    haystack_ = haystack.host_bytes();
    control_ = &control;
    return nullptr;
  }

  std::vector<Mark> Find(Resident& rules, const Query& query,
                         std::span<const uint32_t> rounds) override {
    const uint64_t tiles = DivideUp(haystack_.size(), kTile);
    if (rules.tables.filter.triggers.empty()) return {};
    HostScan scan = ScanWith(rules.tables);
    scan.bounds = query.bounds.data();
    scan.regions = static_cast<uint32_t>(query.bounds.size() - 1);
    scan.has_start = query.edges.start;
    scan.has_end = query.edges.end;
    scan.locates = query.locates;
    scan.note_count = NoteCount(rules.tables, query);
    notes_.assign((uint64_t{2} * scan.note_count) + tiles, 0);
    std::ranges::copy(rounds, std::span(notes_).last(tiles).begin());
    scan.notes = notes_.data();

    constexpr uint64_t kTilesOfAPart = 8;
    std::vector<std::vector<Mark>> parts(DivideUp(tiles, kTilesOfAPart));
    ParallelFor(parts.size(), 1, [&](uint64_t part) {
      const uint64_t first = part * kTilesOfAPart;
      parts[part] = FindInTiles(scan, first, std::min(tiles, first + kTilesOfAPart));
    });
    std::vector<Mark> marks;
    for (const std::vector<Mark>& part : parts) marks.insert(marks.end(), part.begin(), part.end());
    return marks;
  }

  void Simulate(const Resident& rules, std::vector<Job>& jobs,
                std::vector<uint64_t>& sets) override {
    const HostScan scan = ScanWith(rules.tables);
    uint64_t bytes = 0;
    for (const Job& job : jobs) bytes += static_cast<uint64_t>(job.stop - job.at);
    constexpr uint64_t kWorthAThread = 32 * kKiB;
    ParallelFor(jobs.size(), 1 + (kWorthAThread * jobs.size() / (bytes + 1)), [&](uint64_t index) {
      while (jobs[index].status == kRunning) {
        control_->ThrowIfCancelled();
        shape_.simulate(scan, jobs[index], sets.data());
      }
    });
  }

 private:
  [[nodiscard]] HostScan ScanWith(const Tables& tables) const {
    return {.haystack = reinterpret_cast<const uint8_t*>(haystack_.data()),
            .size = static_cast<uint32_t>(haystack_.size()),
            .filter = &tables.filter.header,
            .entries = tables.filter.entries.front().words.data(),
            .slots = tables.filter.slots.data(),
            .triggers = tables.filter.triggers.data(),
            .headers = tables.headers.data(),
            .rules = static_cast<uint32_t>(tables.headers.size()),
            .cells = tables.dfa_cells.data(),
            .nfa_words = tables.nfa_words.data()};
  }

  [[nodiscard]] std::vector<Mark> FindInTiles(const HostScan& scan, uint64_t first,
                                              uint64_t end) const {
    std::vector<Mark> marks;
    uint32_t most = uint32_t{kTile} / kMarkBytes;
    auto room = std::make_unique_for_overwrite<Mark[]>(most);
    for (auto tile = static_cast<uint32_t>(first); tile < end; ++tile) {
      for (uint32_t round = 0;; ++round) {
        control_->ThrowIfCancelled();
        const uint32_t count = shape_.find(scan, tile, round, room.get(), most);
        marks.insert(marks.end(), room.get(), room.get() + std::min(count, most));
        if (count <= most) break;
        most *= 4;
        room = std::make_unique_for_overwrite<Mark[]>(most);
      }
    }
    return marks;
  }

  const HostShape& shape_;
  std::span<const std::byte> haystack_;
  const Control* control_ = nullptr;
  std::vector<uint32_t> notes_;
};

}  // namespace

std::vector<const HostShape*> HostShapes() {
  std::vector shapes{&kBaselineShape};
#if defined(__x86_64__) && !defined(_WIN32)
  if (ProcessorVectorWidth() >= 8) shapes.push_back(&kAvx2Shape);
  if (ProcessorVectorWidth() >= 16) shapes.push_back(&kAvx512Shape);
#endif
  return shapes;
}

std::unique_ptr<Kernels> MakeHostKernels(const HostShape& shape) {
  return std::make_unique<HostKernels>(shape);
}

}  // namespace kiln::impl::scan
