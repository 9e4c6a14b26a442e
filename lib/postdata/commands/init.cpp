#include "postdata/commands/init.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "postdata/commands/crash_recovery.hpp"
#include "postdata/commands/notices.hpp"

namespace kiln::impl::postdata {

Job::Job(const Path& path, const RequestedParameters& requested, DevicePool& pool, uint64_t team)
    : pool_(pool),
      writer_(Writer::IfPresent(path, {team, requested.may_create_link_targets}, pool.control())),
      directory_(LookAt(path, writer_)) {
  const bool is_prepared_by_another = writer_ && !leads();
  if (!is_prepared_by_another) Prepare(requested, team);
  if (!leads()) {
    directory_ = Directory(writer_->place());
    parameters_ = StoredParameters(directory_, requested);
    range_ = RequestedRange(requested, parameters_.layout);
    nonce_ = std::make_unique<NonceKeeper>(*writer_, parameters_, directory_.metadata);
    if (is_prepared_by_another)
      AnnounceStart(directory_, parameters_, true, range_, pool.listener());
  }
}

void Job::Prepare(const RequestedParameters& requested, uint64_t team) {
  const Listener& listener = pool_.listener();
  NoteBrokenLinks(directory_, listener);
  const auto [parameters, needs_key] = ParametersForInit(directory_, requested);
  parameters_ = parameters;
  range_ = RequestedRange(requested, parameters_.layout);
  NoteRangeBeyondPart(directory_, range_, listener);
  directory_.RequireReadable();
  if (!requested.may_create_link_targets) directory_.RequireLinkTargets(range_);
  RequireMatchingLabels(directory_, parameters_);
  RequireNoExcess(requested.shrink);
  // A team's members do not know yet which files will be theirs.
  if (team == 0) RequireSpace();
  AnnounceStart(directory_, parameters_, !needs_key, range_, listener);
  NoteOddParameters(parameters_, !needs_key, listener);
  pool_.PrepareAll(parameters_.n);
  const std::map<uint64_t, uint64_t> bad_tails =
      FindBadTails(directory_, parameters_, range_, pool_);

  if (!writer_) {
    writer_ = Writer::ForNew(directory_.place.path(), {team, requested.may_create_link_targets},
                             pool_.control());
    if (!leads()) return;
    directory_.place = writer_->place();
  }
  if (needs_key) {
    const KeyFile key = writer_->CreateKey();
    parameters_.node_id = key.node_id;
    listener.Notice(
        fmt::format("created the identity {}. Back up {}: the data is worthless without it",
                    Hex(key.node_id), QuotePath(key.place)));
  }
  const std::optional<FileRange> part = PartAfterwards();
  Cut(bad_tails, requested.shrink);
  nonce_ = std::make_unique<NonceKeeper>(*writer_, parameters_, directory_.metadata);
  nonce_->SetPart(part);
  nonce_->Start(BestStoredNonce(directory_, parameters_, pool_));
  if (team != 0) writer_->lock().AdmitTeam();
}

// A run over all files may be a mistake that is soon stopped, so only its end forgets the part.
std::optional<FileRange> Job::PartAfterwards() const {
  const Layout& layout = parameters_.layout;
  std::optional<FileRange> part = directory_.part();
  if (part && part->end > layout.files()) part.reset();
  if (range_.IsAllOf(layout)) return part;
  if (!directory_.metadata) return range_;
  if (!part) return std::nullopt;
  if (range_.first > part->end || part->first > range_.end) return range_;
  const FileRange both{std::min(part->first, range_.first), std::max(part->end, range_.end)};
  return both.IsAllOf(layout) ? std::nullopt : std::optional(both);
}

void Job::RequireNoExcess(bool shrink) const {
  const Layout& layout = parameters_.layout;
  for (const auto& [file, bytes] : directory_.sizes) {
    if (file < layout.files() && bytes < layout.BytesIn(file) + kLabelBytes) continue;
    const bool past_the_end = file + 1 >= layout.files();
    if (past_the_end && shrink) continue;
    Fail(KILN_ERROR_MISMATCH,
         "config mismatch: {} has {} bytes, but NumUnits {} and MaxFileSize {} give it {}. Nothing "
         "was changed; {}",
         QuotePath(directory_.FilePath(file)), bytes, layout.units, layout.max_file_size,
         layout.BytesIn(file),
         past_the_end ? "give more units, or ask to shrink (--shrink)" : "run verify");
  }
}

// The metadata follows afterwards. A crash in between leaves the old units with files missing,
// which either command can continue from.
void Job::Cut(std::map<uint64_t, uint64_t> bad_tails, bool shrinks) {
  const Layout& layout = parameters_.layout;
  const Listener& listener = pool_.listener();
  const uint64_t last = layout.files() - 1;
  if (directory_.Bytes(last) > layout.BytesIn(last)) bad_tails.emplace(last, layout.LabelsIn(last));
  for (const auto& [file, labels] : bad_tails) {
    listener.Notice(fmt::format("cutting {} back from {} to {} bytes", FileName(file),
                                directory_.Bytes(file), labels * kLabelBytes));
    if (directory_.Bytes(file) > layout.BytesIn(file)) {
      writer_->Shorten(file, labels, listener);
    } else {
      writer_->CutBadTail(file, labels);
    }
    directory_.sizes[file] = labels * kLabelBytes;
  }
  while (!directory_.sizes.empty() && directory_.sizes.rbegin()->first > last) {
    const uint64_t file = directory_.sizes.rbegin()->first;
    writer_->Delete(FileName(file), listener);
    directory_.sizes.erase(file);
  }
  // Once their drive is back, these would be files beyond the end.
  for (const auto& [name, target] : directory_.broken_links) {
    if (shrinks && FileNumber(name).value_or(0) > last) writer_->Delete(name, listener);
  }
}

void Job::Run() {
  Fill(range_);
  if (range_.IsAllOf(parameters_.layout)) SearchForNonce();
  writer_->Finish(parameters_.layout, range_);  // A search may take days.
  RequireSoundEnds(writer_->place(), parameters_, range_, pool_);
}

void Job::Fill(FileRange files) {
  const Layout& layout = parameters_.layout;
  if (!range_.Contains(files.first) || !range_.Contains(files.end - 1)) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "file is {}; this job covers {} to {}", files.first,
         range_.first, range_.end - 1);
  }
  Selection missing;
  for (uint64_t file = files.first; file < files.end; ++file) {
    directory_.sizes[file] = FileSize(directory_.FilePath(file)).value_or(0);
    const uint64_t stored = directory_.StoredLabels(layout, file);
    missing.AddRun(layout.FirstLabel(file) + stored, layout.LabelsIn(file) - stored);
  }
  directory_.RequireSpace(layout, files);
  const uint64_t stored = directory_.StoredLabels(layout, files);
  Progress progress(pool_.listener(), KILN_POSTDATA_WRITING, stored, stored + missing.size());
  if (missing.size() != 0)
    progress.SetFile(missing.Positions(0, 1).front() / layout.labels_per_file());
  progress.Report(0);
  pool_.Run(parameters_, missing, post::Search::kSmallest, &progress, [&](const Chunk& chunk) {
    nonce_->Offer(chunk.solution);
    chunk.ForEachFile(layout, [&](uint64_t file, auto positions, auto labels) {
      pool_.control().ThrowIfCancelled();
      const uint64_t first = positions.front() - layout.FirstLabel(file);
      writer_->AppendLabels(file, first, labels);
      if (first + labels.size() == layout.LabelsIn(file)) pool_.listener().FileFinished(file);
    });
    return true;
  });
  writer_->Finish(layout, files);
}

void Job::OfferNonce(uint64_t index) {
  const std::optional<post::Solution> nonce = Qualify(parameters_, index);
  if (!nonce) Fail(KILN_ERROR_INVALID_ARGUMENT, "nonce {} does not qualify for this data", index);
  nonce_->Offer(nonce);
}

}  // namespace kiln::impl::postdata
