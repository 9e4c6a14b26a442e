#include "postdata/commands/repair.hpp"

#include <algorithm>
#include <map>

#include "core/error.hpp"
#include "postdata/commands/nonce.hpp"
#include "postdata/storage/links.hpp"

namespace kiln::impl::postdata {
namespace {

// Tells damage from wrong parameters, with which a repair would overwrite good data.
class Diagnosis {
 public:
  Diagnosis(const Directory& directory, const Parameters& parameters, DevicePool& pool)
      : directory_(directory), parameters_(parameters), layout_(parameters.layout), pool_(pool) {}

  void RequireDamage(std::span<const Finding> findings) {
    RequireMatchingLabels(directory_, parameters_);
    size_t foreign = 0;
    for (const Finding& finding : findings) {
      const uint64_t file = finding.file;
      const uint64_t start = layout_.FirstLabel(file);
      const uint64_t stored = directory_.Bytes(file) / kLabelBytes;
      if (finding.kind == KILN_POSTDATA_EXTRA_FILE) {
        Refuse(fmt::format("{} lies beyond NumUnits {}; correct the units, or remove the file",
                           FileName(file), layout_.units));
      }
      if (finding.kind == KILN_POSTDATA_LONG_FILE &&
          Probe(file, start, layout_.LabelsIn(file), stored) == Evidence::kRight) {
        Refuse(
            fmt::format("{} holds valid labels beyond the end that NumUnits {} and MaxFileSize "
                        "{} give it",
                        FileName(file), layout_.units, layout_.max_file_size));
      }
      if (finding.kind == KILN_POSTDATA_WRONG_LABEL &&
          Probe(file, start, 0, stored) == Evidence::kWrong) {
        // One file of junk is damage. Two, or one on another drive, may be someone's good data.
        if (++foreign > 1 || HasOtherName(directory_.FilePath(file))) {
          Refuse(
              fmt::format("{} holds none of this data's labels; if it is not another identity's, "
                          "delete it and repair again",
                          FileName(file)));
        }
      }
    }
  }

 private:
  enum class Evidence : uint8_t { kNone, kRight, kWrong };

  [[noreturn]] void Refuse(const std::string& evidence) const {
    Fail(KILN_ERROR_MISMATCH,
         "not repairing {}, since this points to wrong parameters, not damage: {}. Nothing was "
         "changed",
         QuotePath(directory_.place), evidence);
  }

  // Whether any of a few labels from `first` to `end` is right, if the file began at `start`.
  Evidence Probe(uint64_t number, uint64_t start, uint64_t first, uint64_t end) {
    constexpr uint64_t kProbes = 16;
    if (first >= end) return Evidence::kNone;
    Selection selection;
    selection.AddSample(start + first, end - first, std::min(kProbes, end - first));
    const std::vector<uint64_t> positions = selection.Positions(0, selection.size());
    const std::vector<Label> computed = pool_.Labels(parameters_, selection);
    const File file(directory_.FilePath(number), File::Mode::kRead);
    Evidence evidence = Evidence::kNone;
    for (size_t i = 0; i < positions.size(); ++i) {
      const Label stored = ReadLabels(file, positions[i] - start, 1).front();
      if (stored == computed[i]) return Evidence::kRight;
      if (stored != Label{}) evidence = Evidence::kWrong;
    }
    return evidence;
  }

  const Directory& directory_;
  const Parameters& parameters_;
  const Layout& layout_;
  DevicePool& pool_;
};

// Writes the runs of labels that differ from the file, and returns how many labels did.
uint64_t Overwrite(Writer& writer, uint64_t number, uint64_t first, std::span<const Label> labels) {
  // One write and one sync serve differences that are closer than a page.
  constexpr size_t kLargestGap = 256;
  std::vector<Label> stored;
  try {
    const File file(writer.place() / FileName(number), File::Mode::kRead);
    const uint64_t end = std::clamp(file.size() / kLabelBytes, first, first + labels.size());
    stored = ReadLabels(file, first, end - first);
  } catch (const Failure&) {
    stored.clear();  // Missing, or on a bad sector, which writing remaps.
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
    writer.WriteLabels(number, first + begin, labels.subspan(begin, last - begin + 1));
    begin = last;
  }
  return rewritten;
}

// A sample shows that a file is damaged but not how far, so all of that file is recomputed.
Selection LabelsToRecompute(const Directory& directory, const Layout& layout,
                            std::span<const Finding> findings) {
  std::map<uint64_t, uint64_t> starts;
  for (const Finding& finding : findings) {
    if (finding.kind == KILN_POSTDATA_SHORT_FILE) {
      starts.emplace(finding.file, directory.StoredLabels(layout, finding.file));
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

void Repair(const Directory& directory, const Parameters& parameters, FileRange range,
            std::span<const Finding> findings, Writer& writer, DevicePool& pool) {
  const Layout& layout = parameters.layout;
  directory.RequireReadable();
  Diagnosis(directory, parameters, pool).RequireDamage(findings);
  directory.RequireSpace(layout, range);

  // A nonce that is lost is looked for afterwards, among sound labels.
  NonceKeeper nonce(writer, parameters, directory.metadata);
  const bool nonce_holds = Qualify(parameters, directory.RequireMetadata().nonce).has_value();
  const Selection selection = LabelsToRecompute(directory, layout, findings);
  Progress progress(pool.listener(), KILN_POSTDATA_WRITING, 0, selection.size());
  std::map<uint64_t, uint64_t> rewritten;
  pool.Run(parameters, selection, post::Search::kSmallest, &progress, [&](const Chunk& chunk) {
    if (nonce_holds) nonce.Offer(chunk.solution);
    chunk.ForEachFile(layout, [&](uint64_t file, auto positions, auto labels) {
      pool.control().ThrowIfCancelled();
      rewritten[file] +=
          Overwrite(writer, file, positions.front() - layout.FirstLabel(file), labels);
    });
    return true;
  });
  for (const auto& [file, labels] : rewritten) {
    pool.listener().Notice(fmt::format("{}: labels rewritten: {}", FileName(file), labels));
  }
  for (const Finding& finding : findings) {
    if (finding.kind != KILN_POSTDATA_LONG_FILE) continue;
    writer.Shorten(finding.file, layout.LabelsIn(finding.file), pool.listener());
  }
  writer.Finish(layout, range);

  nonce.Start(BestStoredNonce(Directory(writer.place()), parameters, pool));
  if (range.IsAllOf(layout)) nonce.Complete(pool);
}

}  // namespace kiln::impl::postdata
