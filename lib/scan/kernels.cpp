#include "scan/kernels.hpp"

#include <utility>

#include "core/error.hpp"
#include "core/sizes.hpp"
#include "scan/programs.hpp"

namespace kiln::scan {
namespace {

// The CPU shape looks a byte up once, for all places and buckets. Its entry has a word for each
// eight buckets, with a byte for each place, the last place lowest; a set bit rejects.
std::vector<Shard> ByByte(std::vector<Shard> shards) {
  for (Shard& shard : shards) {
    const auto allowed = std::exchange(shard.allowed, {});
    for (size_t entry = 0; entry < 2048; ++entry) {
      uint64_t& word = shard.allowed[entry / 256][entry % 256];
      for (const auto& place : allowed)
        word = word << 8 | (~(place[entry / 8] >> (8 * (entry % 8))) & 0xff);
    }
  }
  return shards;
}

// Symbols that running jobs may still take, and one for each job's ending.
uint64_t WorkLeft(std::span<const Job> jobs) {
  uint64_t left = 0;
  for (const Job& job : jobs) {
    if (job.status == Job::kRunning) left += static_cast<uint64_t>(int64_t{job.stop} - job.at + 1);
  }
  return left;
}

}  // namespace

Kernels::Kernels(Context& context, const Tables& tables)
    : queue_(context.queue()),
      tables_(tables),
      shape_(LoadShape(context, kPrograms)),
      reads_host_memory_(!shape_.is_gpu && context.provider().type == KILN_TYPE_CPU) {
  shards_.Upload<Shard>(queue_, shape_.is_gpu ? tables.shards : ByByte(tables.shards));
  triggers_.Upload<Trigger>(queue_, tables.triggers);
  headers_.Upload<RuleHeader>(queue_, tables.headers);
  dfa_cells_.Upload<uint16_t>(queue_, tables.dfa_cells);
  nfa_words_.Upload<uint64_t>(queue_, tables.nfa_words);
  queue_.Finish();
}

std::unique_ptr<DeviceMemory> Kernels::SetHaystack(const Haystack& haystack) {
  haystack_ = haystack;
  if (haystack.memory != nullptr || haystack.size == 0) return nullptr;
  const auto bytes = std::as_bytes(std::span(haystack.bytes, haystack.size));
  std::unique_ptr<DeviceMemory> view = reads_host_memory_ ? queue_.backend().View(bytes) : nullptr;
  if (!view) queue_.backend().Write(text_.Grow(queue_, bytes.size()), 0, bytes);
  haystack_.memory = view ? view.get() : text_.get();
  return view;
}

// These two transfer memory that their callers' unwinding would free.
std::span<const uint32_t> Kernels::Find(std::span<const uint32_t> bounds, Edges edges,
                                        std::span<uint32_t> presence) {
  return queue_.DrainOnFailure([&] { return RunFind(bounds, edges, presence); });
}

void Kernels::Simulate(std::span<Job> jobs, std::span<uint64_t> sets) {
  queue_.DrainOnFailure([&] { RunSimulate(jobs, sets); });
}

std::span<const uint32_t> Kernels::RunFind(std::span<const uint32_t> bounds, Edges edges,
                                           std::span<uint32_t> presence) {
  // A flag for giving up, the presence bitmap, and a bitmap of the pairs found or given up on.
  const uint64_t bitmap_bytes = presence.size_bytes();
  const uint64_t result_bytes = sizeof gave_up_ + (2 * bitmap_bytes);
  Backend& backend = queue_.backend();
  DeviceMemory& results = results_.Grow(queue_, result_bytes);
  backend.Clear(results, result_bytes);
  backend.Write(bounds_.Grow(queue_, bounds.size_bytes()), 0, std::as_bytes(bounds));

  const auto regions = static_cast<uint32_t>(bounds.size() - 1);
  const auto row_words = static_cast<uint32_t>(presence.size() / regions);
  // Short enough for a display's watchdog.
  constexpr uint32_t kLaunchBytes = 64 * kMiB;
  for (uint32_t start = 0; start < haystack_.size; start += kLaunchBytes) {
    const uint64_t tiles = DivideUp(std::min(kLaunchBytes, haystack_.size - start), kTile);
    for (uint32_t shard = 0; shard < tables_.shards.size(); ++shard) {
      queue_.Launch(shape_.program, "find", {tiles, shape_.group_size},
                    {haystack_.memory, haystack_.offset, haystack_.size, start, bounds_.get(),
                     regions, edges.start ? 1U : 0U, edges.end ? 1U : 0U, shards_.get(), shard,
                     triggers_.get(), headers_.get(), dfa_cells_.get(), &results, row_words});
    }
  }
  backend.Read(results, 0, std::as_writable_bytes(std::span(&gave_up_, 1)));
  backend.Read(results, sizeof gave_up_, std::as_writable_bytes(presence));
  queue_.Finish();
  if (gave_up_ == 0) return {};
  settled_.resize(presence.size());
  backend.Read(results, sizeof gave_up_ + bitmap_bytes,
               std::as_writable_bytes(std::span(settled_)));
  queue_.Finish();
  return settled_;
}

void Kernels::RunSimulate(std::span<Job> jobs, std::span<uint64_t> sets) {
  // Words of state and jumps that a job works through in one launch. A GPU's single lanes are slow,
  // and llvmpipe (Mesa 22) breaks off a work-item's loops after 65,535 turns in all.
  const uint32_t fuel = shape_.is_gpu ? 1U << 11 : 1U << 22;
  Backend& backend = queue_.backend();
  DeviceMemory& device_jobs = jobs_.Grow(queue_, jobs.size_bytes());
  DeviceMemory& device_sets = sets_.Grow(queue_, sets.size_bytes());
  backend.Write(device_jobs, 0, std::as_bytes(jobs));
  backend.Write(device_sets, 0, std::as_bytes(sets));
  for (uint64_t left = WorkLeft(jobs); left != 0;) {
    queue_.Launch(shape_.program, "simulate",
                  {DivideUp(jobs.size(), shape_.group_size), shape_.group_size},
                  {haystack_.memory, haystack_.offset, headers_.get(), nfa_words_.get(),
                   &device_jobs, static_cast<uint32_t>(jobs.size()), &device_sets, fuel});
    backend.Read(device_jobs, 0, std::as_writable_bytes(jobs));
    queue_.Finish();
    const uint64_t before = std::exchange(left, WorkLeft(jobs));
    if (left >= before) {
      Fail(KILN_ERROR_DEVICE, "the device makes no progress in the scan; use another provider");
    }
  }
  backend.Read(device_sets, 0, std::as_writable_bytes(sets));
  queue_.Finish();
}

int32_t Kernels::segment_bytes() const { return shape_.is_gpu ? 8 * 1024 : 128 * 1024; }

}  // namespace kiln::scan
