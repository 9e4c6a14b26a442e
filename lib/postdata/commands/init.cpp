#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "postdata/commands/commands.hpp"
#include "postdata/commands/task.hpp"

namespace kiln::impl::postdata {

Job::Job(const kiln_postdata_options* theirs, uint64_t team)
    : Task(theirs, KILN_POSTDATA_SHRINK | KILN_POSTDATA_CREATE_LINK_TARGETS) {
  Lock(team);
  const bool is_prepared_by_another = writer && !leads();
  if (!is_prepared_by_another) Prepare(team);
  if (leads()) return;
  Settle(StoredParameters(directory, requested));
  nonce_ = std::make_unique<NonceKeeper>(*this, directory.metadata);
  if (is_prepared_by_another) AnnounceStart();
}

void Job::Prepare(uint64_t team) {
  NoteBrokenLinks(directory);
  Settle(ParametersForInit(*this));
  NoteRangeBeyondPart();
  RequireLinkTargets(range);
  RequireMatchingLabels(directory, parameters);
  RequireNoExcess();
  // A team's members do not know yet which files will be theirs.
  if (team == 0) RequireSpace();
  AnnounceStart();
  NoteOddParameters();
  pool.PrepareAll(parameters.n);
  const std::map<uint64_t, uint64_t> bad_tails = FindBadTails(*this, directory);

  if (!writer) Create(team);
  if (!leads()) return;
  if (needs_key) {
    const KeyFile key = NewKey(directory.place);
    writer->SaveKey(key);
    parameters.node_id = key.node_id;
    listener.Notice("created the identity {}. Back up {}: the data is worthless without it",
                    Hex(key.node_id), QuotePath(key.place));
  }
  const std::optional<FileRange> part = PartAfterwards();
  Cut(bad_tails);
  nonce_ = std::make_unique<NonceKeeper>(*this, directory.metadata);
  nonce_->SetPart(part);
  nonce_->Start(BestStoredNonce(*this, directory));
  if (team != 0) writer->lock().AdmitTeam();
}

// A run over all files may be a mistake that is soon stopped, so only its end forgets the part.
std::optional<FileRange> Job::PartAfterwards() const {
  std::optional<FileRange> part = directory.part();
  if (part && part->end > layout().files()) part.reset();
  if (range == layout().all_files()) return part;
  if (!directory.metadata) return range;
  if (!part) return std::nullopt;
  if (range.first > part->end || part->first > range.end) return range;
  const FileRange both{std::min(part->first, range.first), std::max(part->end, range.end)};
  return both == layout().all_files() ? std::nullopt : std::optional(both);
}

void Job::RequireNoExcess() const {
  for (const auto& [file, bytes] : directory.sizes) {
    if (file < layout().files() && bytes < layout().BytesIn(file) + kLabelBytes) continue;
    const bool past_the_end = file + 1 >= layout().files();
    if (past_the_end && Has(KILN_POSTDATA_SHRINK)) continue;
    Fail(KILN_ERROR_MISMATCH,
         "config mismatch: {} has {} bytes, but NumUnits {} and MaxFileSize {} give it {}. Nothing "
         "was changed; {}",
         QuotePath(directory.FilePath(file)), bytes, layout().units, layout().max_file_size,
         layout().BytesIn(file),
         past_the_end ? "give more units, or ask to shrink (--shrink, or KILN_POSTDATA_SHRINK)"
                      : "verify the data");
  }
}

// Warns of parameters that a node on mainnet would not take.
void Job::NoteOddParameters() const {
  if (layout().units < KILN_POSTDATA_MAINNET_MIN_UNITS ||
      layout().units > KILN_POSTDATA_MAINNET_MAX_UNITS) {
    listener.Notice("NumUnits is {}; mainnet takes {} to {} units", layout().units,
                    KILN_POSTDATA_MAINNET_MIN_UNITS, KILN_POSTDATA_MAINNET_MAX_UNITS);
  }
  if (layout().labels_per_unit != KILN_POSTDATA_MAINNET_LABELS_PER_UNIT ||
      parameters.n != KILN_POSTDATA_MAINNET_N) {
    listener.Notice("this is not mainnet data, which has N={} and {} labels a unit",
                    KILN_POSTDATA_MAINNET_N, KILN_POSTDATA_MAINNET_LABELS_PER_UNIT);
  }
  if (!needs_key && parameters.node_id == Id{}) {
    listener.Notice(
        "warning: the node id is all zeros; no node has its key, so none can use this data");
  }
  if (parameters.commitment_atx_id == Id{}) {
    listener.Notice(
        "warning: the commitment ATX id is all zeros; the network will not accept this data");
  }
}

// The metadata follows afterwards. A crash in between leaves the old units with files missing, and
// a job with either number of units can continue from that.
void Job::Cut(std::map<uint64_t, uint64_t> bad_tails) {
  const uint64_t last = layout().files() - 1;
  if (directory.Bytes(last) > layout().BytesIn(last)) {
    bad_tails.emplace(last, layout().LabelsIn(last));
  }
  for (const auto& [file, labels] : bad_tails) {
    listener.Notice("cutting {} back from {} to {} bytes", FileName(file), directory.Bytes(file),
                    labels * kLabelBytes);
    if (directory.Bytes(file) > layout().BytesIn(file)) {
      writer->Shorten(file, labels, listener);
    } else {
      writer->CutBadTail(file, labels);
    }
    directory.sizes[file] = labels * kLabelBytes;
  }
  while (!directory.sizes.empty() && directory.sizes.rbegin()->first > last) {
    const uint64_t file = directory.sizes.rbegin()->first;
    writer->Delete(FileName(file), listener);
    directory.sizes.erase(file);
  }
  if (!Has(KILN_POSTDATA_SHRINK)) return;
  // Once their drive is back, these links would be files beyond the end.
  for (const auto& [name, target] : directory.broken_links) {
    if (FileNumber(name).value_or(0) > last) writer->Delete(name, listener);
  }
}

void Job::Run() {
  Fill(range);
  if (range == layout().all_files()) SearchForNonce();
  writer->Finish(layout(), range);  // A search may take days, so the files are checked again.
  RequireSoundEnds(*this);
}

void Job::Fill(FileRange files) {
  if (!range.Contains(files.first) || !range.Contains(files.end - 1)) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "file is {}; this job covers {} to {}", files.first,
         range.first, range.end - 1);
  }
  Selection missing;
  for (uint64_t file = files.first; file < files.end; ++file) {
    directory.sizes[file] = FileSize(directory.FilePath(file)).value_or(0);
    const uint64_t stored = directory.StoredLabels(layout(), file);
    missing.AddRun(layout().FirstLabel(file) + stored, layout().LabelsIn(file) - stored);
  }
  directory.RequireSpace(layout(), files);
  const uint64_t stored = directory.StoredLabels(layout(), files);
  Progress progress(listener, KILN_POSTDATA_WRITING, stored, stored + missing.size());
  if (missing.size() != 0)
    progress.SetFile(missing.Positions(0, 1).front() / layout().labels_per_file());
  progress.Report(0);
  pool.Run(parameters, missing, post::Search::kSmallest, &progress, [&](const Chunk& chunk) {
    nonce_->Offer(chunk.solution);
    writer->AppendLabels(chunk.file, chunk.first, chunk.labels);
    const uint64_t end = chunk.first + chunk.labels.size();
    if (end == layout().LabelsIn(chunk.file)) listener.FileFinished(chunk.file);
    return true;
  });
  writer->Finish(layout(), files);
}

void Job::OfferNonce(uint64_t index) {
  const std::optional<post::Solution> nonce = Qualify(parameters, index);
  if (!nonce) Fail(KILN_ERROR_INVALID_ARGUMENT, "nonce {} does not qualify for this data", index);
  nonce_->Offer(nonce);
}

}  // namespace kiln::impl::postdata
