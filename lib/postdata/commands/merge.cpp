#include <algorithm>
#include <map>

#include "core/error.hpp"
#include "core/sizes.hpp"
#include "postdata/commands/commands.hpp"
#include "postdata/commands/task.hpp"

namespace kiln::impl::postdata {
namespace {

// One of two versions that differ is damaged, and length does not tell which.
void RequireSameLabels(const Place& a, const Place& b, uint64_t labels, const Control& control) {
  constexpr uint64_t kBlockLabels = 32 * kMiB / kLabelBytes;
  const File file_a(a, File::Mode::kRead);
  const File file_b(b, File::Mode::kRead);
  for (uint64_t first = 0; first < labels; first += kBlockLabels) {
    control.Rest(0);
    const uint64_t count = std::min(kBlockLabels, labels - first);
    if (ReadLabels(file_a, first, count) == ReadLabels(file_b, first, count)) continue;
    Fail(KILN_ERROR_DAMAGED, "{} and {} differ. Nothing was changed; verify 100% of both",
         QuotePath(a), QuotePath(b));
  }
}

// The task's directory is the destination.
class Merger : public Task {
 public:
  using Task::Task;

  void Gather(std::span<const Path> parts) {
    NoteBrokenLinks(directory);
    if (directory.metadata || !directory.sizes.empty()) sources_.push_back({directory, nullptr});
    for (const Path& part : parts) {
      const auto same = [&](const Directory& known) {
        std::error_code absent;
        return std::filesystem::equivalent(known.place.path(), part, absent);
      };
      if (std::ranges::any_of(sources_, same)) continue;
      // Copying only reads a part, which may then lie on a read-only drive.
      const bool takes = Has(KILN_POSTDATA_MOVE) && !same(directory);
      std::unique_ptr<Writer> taker = takes ? Writer::IfPresent(part, {}, pool.control()) : nullptr;
      sources_.push_back({Directory(taker ? taker->place() : part), std::move(taker)});
      NoteBrokenLinks(sources_.back());
    }
  }

  // The first source with labels sets the parameters, since only labels tell an unrecorded N.
  void Check() {
    const auto first = std::ranges::find_if(sources_, [](auto& d) { return !d.sizes.empty(); });
    parameters = StoredParameters(first != sources_.end() ? *first : sources_.front(), requested);
    range = layout().all_files();
    for (const Source& source : sources_) {
      StoredParameters(source, Settled());
      RequireMatchingLabels(source, parameters);
    }
    RequireKeyOf(ReadKey(directory.place), parameters.node_id);
    for (Source& source : sources_) ChooseFiles(source);
    RequireLinkTargets({});
    std::map<uint64_t, uint64_t> needed;
    for (const auto& [file, source] : chosen_) {
      if (!Has(KILN_POSTDATA_CREATE_LINK_TARGETS)) RequireLinkTarget(directory.FilePath(file));
      if (IsInPlace(*source, file) || CanRename(*source, file)) continue;
      needed[file] = source->Bytes(file);
    }
    directory.RequireSpace(needed);
    AnnounceStart();
  }

  void Transfer() {
    std::optional<post::Solution> best;
    for (const Source& source : sources_) {
      best = Better(layout(), best, BestStoredNonce(*this, source));
    }
    if (!writer) Create();
    NonceKeeper nonce(*this, sources_.front().metadata);
    nonce.SetPart(std::nullopt);
    nonce.Start(best);
    for (const Source& source : sources_) {
      const std::optional<KeyFile> key = ReadKey(source.place);
      if (key && !ReadKey(directory.place) && !directory.broken_links.contains(kKeyName)) {
        writer->SaveKey(*key);
      }
    }
    TransferFiles();
    writer->RequireOurs();
    RequireSoundEnds(*this);
    SyncDirectory(directory.place);
    if (Directory(directory.place).IsComplete(layout())) nonce.Complete();
  }

 private:
  struct Source : Directory {
    std::unique_ptr<Writer> taker;  // Null unless the files are to be taken out of this directory.
  };

  [[nodiscard]] Requested Settled() const {
    return {parameters.node_id, parameters.commitment_atx_id, layout(), parameters.n};
  }

  // From here on, a source's sizes count its sound labels only.
  void ChooseFiles(Source& source) {
    for (const auto& [file, bytes] : source.sizes) {
      if (bytes < layout().BytesIn(file) + kLabelBytes) continue;
      Fail(KILN_ERROR_MISMATCH, "{} has {} bytes where {} belong. Nothing was changed; verify it",
           QuotePath(source.FilePath(file)), bytes, layout().BytesIn(file));
    }
    for (const auto& [file, labels] : FindBadTails(*this, source)) {
      source.sizes[file] = labels * kLabelBytes;
    }
    for (const auto& [file, bytes] : source.sizes) {
      if (bytes < kLabelBytes) continue;
      const Source*& holder = chosen_[file];
      if (holder != nullptr) {
        RequireSameLabels(holder->FilePath(file), source.FilePath(file),
                          std::min(bytes, holder->Bytes(file)) / kLabelBytes, pool.control());
      }
      if (holder == nullptr || bytes > holder->Bytes(file)) holder = &source;
    }
  }

  [[nodiscard]] bool IsInPlace(const Source& source, uint64_t file) const {
    const std::optional<FileFacts> theirs = Examine(source.FilePath(file));
    const std::optional<FileFacts> ours = Examine(directory.FilePath(file));
    return theirs && ours && theirs->identity == ours->identity;
  }

  // A link is copied, since it may be relative.
  [[nodiscard]] bool CanRename(const Source& source, uint64_t file) const {
    return source.taker && !IsLink(source.FilePath(file)) &&
           FileSystemId(source.FilePath(file).path()) ==
               FileSystemId(LinkTarget(directory.FilePath(file)).path());
  }

  void TransferFiles() const {
    uint64_t total = 0;
    for (const auto& [file, source] : chosen_) total += source->Bytes(file) / kLabelBytes;
    Progress progress(listener, KILN_POSTDATA_WRITING, 0, total);
    uint64_t done = 0;
    for (const auto& [file, source] : chosen_) {
      progress.SetFile(file);
      progress.Report(done);
      // A part that is only copied is not locked, and may have been made anew meanwhile.
      if (const std::optional<Metadata> now = LoadMetadata(source->place)) {
        RequireAgreement(source->place, now->parameters, Settled());
      }
      TransferFile(*source, file);
      done += source->Bytes(file) / kLabelBytes;
      progress.Report(done);
      if (source->Bytes(file) == layout().BytesIn(file)) listener.FileFinished(file);
    }
  }

  void TransferFile(const Source& source, uint64_t file) const {
    const Place from = source.FilePath(file);
    const uint64_t labels = source.Bytes(file) / kLabelBytes;
    if (!IsInPlace(source, file)) {
      if (source.taker) source.taker->RequireOurs();
      const bool moved = CanRename(source, file) && writer->TryMove(from, file);
      if (!moved) writer->Copy(from, file, labels);
      if (!moved && source.taker) source.taker->Delete(FileName(file), {});
    }
    if (FileSize(directory.FilePath(file)) != source.Bytes(file)) writer->CutBadTail(file, labels);
  }

  std::vector<Source> sources_;
  std::map<uint64_t, const Source*> chosen_;  // For each file, the source with the longest version.
};

}  // namespace

void Merge(const kiln_postdata_options* options, std::span<const Path> parts) {
  Merger merger(options, KILN_POSTDATA_MOVE | KILN_POSTDATA_CREATE_LINK_TARGETS);
  merger.Lock();
  merger.Gather(parts);
  merger.Check();
  merger.Transfer();
}

}  // namespace kiln::impl::postdata
