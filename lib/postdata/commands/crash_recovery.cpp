#include "postdata/commands/task.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "post/reference.hpp"

namespace kiln::impl::postdata {
namespace {

struct Tail {
  uint64_t file;
  uint64_t first;
  uint64_t count;
  uint64_t matching = 0;
};

// Recomputes the tails, and counts how many labels at the start of each are right.
void Compare(Task& task, const Directory& directory, std::vector<Tail>& tails) {
  Selection selection;
  for (const Tail& tail : tails) {
    selection.AddRun(task.layout().FirstLabel(tail.file) + tail.first, tail.count);
  }
  const std::vector<Label> computed = task.pool.Labels(task.parameters, selection);
  std::span<const Label> rest = computed;
  for (Tail& tail : tails) {
    const File file(directory.FilePath(tail.file), File::Mode::kRead);
    const std::vector<Label> stored = ReadLabels(file, tail.first, tail.count);
    tail.matching = static_cast<uint64_t>(std::ranges::mismatch(stored, rest).in1 - stored.begin());
    rest = rest.subspan(tail.count);
  }
}

uint64_t LabelsBeforeZeros(const Place& path, uint64_t end, const Control& control) {
  constexpr uint64_t kLabelsPerRead = 1 << 16;
  const File file(path, File::Mode::kRead);
  while (end != 0) {
    control.ThrowIfCancelled();
    const uint64_t count = std::min(end, kLabelsPerRead);
    const std::vector<Label> block = ReadLabels(file, end - count, count);
    for (auto label = block.rbegin(); label != block.rend(); ++label, --end) {
      if (*label != Label{}) return end;
    }
  }
  return 0;
}

// A crash leaves zeros, or the beginning of the first label.
bool MayBeTornStart(const Directory& directory, const Parameters& parameters, uint64_t file) {
  const post::Hash right =
      post::Reference(parameters.n)(parameters.key(), parameters.layout.FirstLabel(file));
  std::vector<uint8_t> stored(std::min(directory.Bytes(file), kLabelBytes));
  File(directory.FilePath(file), File::Mode::kRead).Read(0, stored);
  return std::equal(stored.begin(), stored.end(), right.begin(),
                    [](uint8_t byte, uint8_t expected) { return byte == expected || byte == 0; });
}

}  // namespace

std::map<uint64_t, uint64_t> FindBadTails(Task& task, const Directory& directory) {
  const Layout& layout = task.layout();
  const uint64_t window = std::clamp((1U << 21) / task.parameters.n, 4U, 1024U);

  // There may be thousands of full files, so one label must do for each that seems sound.
  std::vector<Tail> last_labels;
  std::vector<uint64_t> doubtful;
  for (const auto& [file, bytes] : directory.sizes) {
    if (!task.range.Contains(file)) continue;
    if (bytes == layout.BytesIn(file)) {
      last_labels.push_back({file, layout.LabelsIn(file) - 1, 1});
    } else {
      doubtful.push_back(file);
    }
  }
  Compare(task, directory, last_labels);
  for (const Tail& tail : last_labels) {
    if (tail.matching == 0) doubtful.push_back(tail.file);
  }

  std::vector<Tail> tails;
  for (const uint64_t file : doubtful) {
    const uint64_t stored = directory.StoredLabels(layout, file);
    const uint64_t end = LabelsBeforeZeros(directory.FilePath(file), stored, task.pool.control());
    tails.push_back({file, end - std::min(end, window), std::min(end, window)});
  }
  Compare(task, directory, tails);

  std::map<uint64_t, uint64_t> bad;
  for (const Tail& tail : tails) {
    if (tail.count != 0 && tail.matching == 0) {
      Fail(KILN_ERROR_DAMAGED,
           "{} is wrong at offset {}: it is damaged, or belongs to other data. Nothing was "
           "changed; verify and repair the data",
           QuotePath(directory.FilePath(tail.file)), tail.first * kLabelBytes);
    }
    const uint64_t sound = tail.first + tail.matching;
    if (sound * kLabelBytes == directory.Bytes(tail.file)) continue;
    if (sound == 0 && HasOtherName(directory.FilePath(tail.file)) &&
        !MayBeTornStart(directory, task.parameters, tail.file)) {
      Fail(KILN_ERROR_DAMAGED,
           "{} is linked to a file that holds something other than labels. Nothing was changed; "
           "correct the link",
           QuotePath(directory.FilePath(tail.file)));
    }
    bad[tail.file] = sound;
  }
  return bad;
}

void RequireSoundEnds(Task& task) {
  const Directory directory(task.writer->place());
  std::vector<Tail> last_labels;
  for (uint64_t file = task.range.first; file < task.range.end; ++file) {
    const uint64_t stored = directory.StoredLabels(task.layout(), file);
    if (stored != 0) last_labels.push_back({file, stored - 1, 1});
  }
  Compare(task, directory, last_labels);
  for (const Tail& tail : last_labels) {
    if (tail.matching != 0) continue;
    Fail(KILN_ERROR_DAMAGED, "{} was replaced during the job, and is not this data's; verify it",
         QuotePath(directory.FilePath(tail.file)));
  }
}

}  // namespace kiln::impl::postdata
