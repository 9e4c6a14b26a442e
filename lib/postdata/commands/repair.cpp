#include <algorithm>
#include <map>

#include "core/error.hpp"
#include "postdata/commands/commands.hpp"
#include "postdata/commands/task.hpp"

namespace kiln::impl::postdata {
namespace {

enum class Evidence : uint8_t { kNone, kRight, kWrong };

// Tells whether any of a few of the file's labels, from index `first` on, is right.
Evidence ProbeFile(Task& task, uint64_t number, uint64_t first) {
  constexpr uint64_t kProbes = 16;
  const uint64_t start = task.layout().FirstLabel(number);
  const uint64_t end = task.directory.Bytes(number) / kLabelBytes;
  if (first >= end) return Evidence::kNone;
  Selection selection;
  selection.AddSample(start + first, end - first, std::min(kProbes, end - first));
  const std::vector<uint64_t> positions = selection.Positions(0, selection.size());
  const std::vector<Label> computed = task.pool.Labels(task.parameters, selection);
  const File file(task.directory.FilePath(number), File::Mode::kRead);
  Evidence evidence = Evidence::kNone;
  for (size_t i = 0; i < positions.size(); ++i) {
    const Label stored = ReadLabels(file, positions[i] - start, 1).front();
    if (stored == computed[i]) return Evidence::kRight;
    if (stored != Label{}) evidence = Evidence::kWrong;
  }
  return evidence;
}

// Tells damage from wrong parameters, with which a repair would overwrite good data.
void RequireDamage(Task& task, std::span<const Finding> findings) {
  const Layout& layout = task.layout();
  const auto refuse = [&](uint64_t file, const std::string& evidence) {
    Fail(KILN_ERROR_MISMATCH,
         "not repairing {}, since this points to wrong parameters, not damage: {} {}. Nothing was "
         "changed",
         QuotePath(task.path), FileName(file), evidence);
  };
  RequireMatchingLabels(task.directory, task.parameters);
  size_t foreign = 0;
  for (const auto& [kind, file] : findings) {
    if (kind == KILN_POSTDATA_EXTRA_FILE) {
      refuse(file, fmt::format("lies beyond NumUnits {}; correct the units, or remove the file",
                               layout.units));
    }
    if (kind == KILN_POSTDATA_LONG_FILE &&
        ProbeFile(task, file, layout.LabelsIn(file)) == Evidence::kRight) {
      refuse(file, fmt::format("holds valid labels beyond the end that NumUnits {} and MaxFileSize "
                               "{} give it",
                               layout.units, layout.max_file_size));
    }
    if (kind != KILN_POSTDATA_WRONG_LABEL || ProbeFile(task, file, 0) != Evidence::kWrong) continue;
    // One file of junk is damage. Two, or one on another drive, may be someone's good data.
    if (++foreign > 1 || HasOtherName(task.directory.FilePath(file))) {
      refuse(file,
             "holds none of this data's labels; if it is not another identity's, delete it and "
             "repair again");
    }
  }
}

// Writes the runs of labels that differ from the file, and returns how many labels did.
uint64_t Overwrite(Writer& writer, const Chunk& chunk) {
  // One write and one sync serve differences that are closer than a page.
  constexpr size_t kLargestGap = 256;
  const std::span<const Label> labels = chunk.labels;
  const uint64_t first = chunk.first;
  std::vector<Label> stored;
  try {
    const File file(writer.place() / FileName(chunk.file), File::Mode::kRead);
    const uint64_t end = std::clamp(file.size() / kLabelBytes, first, first + labels.size());
    stored = ReadLabels(file, first, end - first);
  } catch (const Failure&) {
    stored.clear();  // The file is missing, or has a bad sector, which writing remaps.
  }
  const auto differs = [&](size_t i) { return i >= stored.size() || stored[i] != labels[i]; };
  uint64_t rewritten = 0;
  for (size_t begin = 0; begin < labels.size(); ++begin) {
    if (!differs(begin)) continue;
    size_t last = begin;
    for (size_t i = begin; i < labels.size() && i - last <= kLargestGap; ++i) {
      if (!differs(i)) continue;
      last = i;
      ++rewritten;
    }
    writer.WriteLabels(chunk.file, first + begin, labels.subspan(begin, last - begin + 1));
    begin = last;
  }
  return rewritten;
}

// A sample shows that a file is damaged but not how far, so all of that file is recomputed.
Selection LabelsToRecompute(const Task& task, std::span<const Finding> findings) {
  const Layout& layout = task.layout();
  std::map<uint64_t, uint64_t> starts;
  for (const Finding& finding : findings) {
    if (finding.kind == KILN_POSTDATA_SHORT_FILE) {
      starts.emplace(finding.file, task.directory.StoredLabels(layout, finding.file));
    } else if (finding.kind != KILN_POSTDATA_LONG_FILE && finding.kind != KILN_POSTDATA_BAD_NONCE) {
      starts[finding.file] = 0;
    }
  }
  Selection selection;
  for (const auto& [file, start] : starts) {
    selection.AddRun(layout.FirstLabel(file) + start, layout.LabelsIn(file) - start);
  }
  return selection;
}

}  // namespace

void Repair(Task& task, std::span<const Finding> findings) {
  const Layout& layout = task.layout();
  Writer& writer = *task.writer;
  RequireDamage(task, findings);
  task.directory.RequireSpace(layout, task.range);

  // A nonce that is lost is looked for afterwards, among sound labels.
  NonceKeeper nonce(task, task.directory.metadata);
  const auto recorded = Qualify(task.parameters, task.directory.RequireMetadata().nonce);
  const Selection selection = LabelsToRecompute(task, findings);
  Progress progress(task.listener, KILN_POSTDATA_WRITING, 0, selection.size());
  std::map<uint64_t, uint64_t> rewritten;
  const auto receive = [&](const Chunk& chunk) {
    if (recorded) nonce.Offer(chunk.solution);
    rewritten[chunk.file] += Overwrite(writer, chunk);
    return true;
  };
  task.pool.Run(task.parameters, selection, post::Search::kSmallest, &progress, receive);
  for (const auto& [file, labels] : rewritten) {
    task.listener.Notice("{}: labels rewritten: {}", FileName(file), labels);
  }
  for (const auto& [kind, file] : findings) {
    if (kind == KILN_POSTDATA_LONG_FILE) writer.Shorten(file, layout.LabelsIn(file), task.listener);
  }
  writer.Finish(layout, task.range);

  nonce.Start(BestStoredNonce(task, Directory(writer.place())));
  if (task.range == layout.all_files()) nonce.Complete();
}

}  // namespace kiln::impl::postdata
