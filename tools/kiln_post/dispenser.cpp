#include "kiln_post/dispenser.hpp"

#include <algorithm>

#include "common/tool.hpp"

namespace kiln::impl::tools {

Dispenser::Dispenser(const std::vector<Status::File>& files, std::vector<uint64_t> lengths,
                     uint64_t first, uint64_t end, ProgressStyle style)
    : file_count_(files.size()),
      lengths_(std::move(lengths)),
      display_(style == ProgressStyle::kJson ? style : ProgressStyle::kNone, std::nullopt),
      quiet_(style == ProgressStyle::kNone || style == ProgressStyle::kJson) {
  for (uint64_t file = first; file < end; ++file) {
    const uint64_t expected = files[file].expected_bytes;
    uint64_t longest = 0;
    for (size_t i = file; i < lengths_.size(); i += file_count_)
      longest = std::max(longest, lengths_[i]);
    total_bytes_ += expected;
    done_bytes_ += std::min(longest, expected);
    if (longest < expected) pending_.push_back({file, longest, expected - longest});
  }
}

uint64_t Dispenser::Next(int rank, uint64_t free_bytes) {
  const std::scoped_lock lock(mutex_);
  if (const auto finished = running_.extract(rank)) Finish(rank, finished.mapped());
  const auto found = std::ranges::find_if(pending_, [&](const Pending& candidate) {
    const size_t view = (static_cast<size_t>(rank) * file_count_) + candidate.file;
    return lengths_[view] == candidate.longest && candidate.missing <= free_bytes;
  });
  if (found == pending_.end()) return kNoFile;
  const uint64_t file = (running_[rank] = *found).file;
  pending_.erase(found);
  return file;
}

void Dispenser::Finish(int rank, const Pending& finished) {
  done_bytes_ += finished.missing;
  new_bytes_ += finished.missing;
  const double bytes_per_second = static_cast<double>(new_bytes_) / clock_.seconds();
  const kiln_postdata_progress progress{
      .struct_size = sizeof progress,
      .phase = KILN_POSTDATA_WRITING,
      .labels_done = done_bytes_ / KILN_POSTDATA_LABEL_BYTES,
      .labels_total = total_bytes_ / KILN_POSTDATA_LABEL_BYTES,
      .labels_per_second = bytes_per_second / KILN_POSTDATA_LABEL_BYTES,
      .seconds_left = static_cast<double>(bytes_needed()) / bytes_per_second,
      .file = finished.file};
  display_.Show(progress);
  if (!quiet_)
    SayWithTime(
        fmt::format("rank {} finished file {}: {}", rank, finished.file, Figures(progress)));
}

}  // namespace kiln::impl::tools
