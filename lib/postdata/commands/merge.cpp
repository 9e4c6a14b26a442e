#include "postdata/commands/merge.hpp"

#include <algorithm>
#include <map>

#include "core/error.hpp"
#include "core/sizes.hpp"
#include "postdata/commands/crash_recovery.hpp"
#include "postdata/commands/nonce.hpp"
#include "postdata/commands/notices.hpp"
#include "postdata/storage/links.hpp"

namespace kiln::impl::postdata {
namespace {

constexpr uint64_t kBlockLabels = 32 * kMiB / kLabelBytes;

// One of two versions that differ is damaged, and length does not tell which.
void RequireSameLabels(const Place& a, const Place& b, uint64_t labels, const Control& control) {
  const File file_a(a, File::Mode::kRead);
  const File file_b(b, File::Mode::kRead);
  for (uint64_t first = 0; first < labels; first += kBlockLabels) {
    control.Rest(0);
    const uint64_t count = std::min(kBlockLabels, labels - first);
    if (ReadLabels(file_a, first, count) == ReadLabels(file_b, first, count)) continue;
    Fail(KILN_ERROR_DAMAGED,
         "{} and {} differ. Nothing was changed; verify both with --percent 100", QuotePath(a),
         QuotePath(b));
  }
}

class Merger {
 public:
  Merger(const Path& destination, const RequestedParameters& requested, bool move, DevicePool& pool)
      : pool_(pool),
        requested_(requested),
        settings_{.may_create_link_targets = requested.may_create_link_targets},
        move_(move),
        writer_(Writer::IfPresent(destination, settings_, pool.control())),
        destination_(LookAt(destination, writer_)) {}

  void Gather(std::span<const Path> parts) {
    NoteBrokenLinks(destination_, pool_.listener());
    if (destination_.metadata || !destination_.sizes.empty()) sources_.push_back(destination_);
    for (const Path& part : parts) {
      const auto same = [&](const Directory& known) {
        std::error_code absent;
        return std::filesystem::equivalent(known.place.path(), part, absent);
      };
      if (std::ranges::any_of(sources_, same)) continue;
      // Copying only reads a part, which may then lie on a read-only drive.
      std::unique_ptr<Writer> writer;
      if (move_ && !same(destination_)) writer = Writer::IfPresent(part, {}, pool_.control());
      sources_.push_back(LookAt(part, writer));
      part_writers_[sources_.back().place.anchor()] = std::move(writer);
      NoteBrokenLinks(sources_.back(), pool_.listener());
    }
  }

  // The first source with labels sets the parameters, since only labels tell an unrecorded N.
  void Check() {
    const auto first = std::ranges::find_if(sources_, [](auto& d) { return !d.sizes.empty(); });
    parameters_ = StoredParameters(first != sources_.end() ? *first : sources_.front(), requested_);
    for (const Directory& source : sources_) {
      StoredParameters(source, Settled());
      source.RequireReadable();
      RequireMatchingLabels(source, parameters_);
    }
    if (const auto key = ReadKey(destination_.place)) RequireKeyOf(*key, parameters_.node_id);
    for (Directory& source : sources_) ChooseFiles(source);
    if (!requested_.may_create_link_targets) {
      destination_.RequireLinkTargets({});
      for (const auto& [file, source] : chosen_) RequireLinkTarget(destination_.FilePath(file));
    }
    RequireSpace();
    AnnounceStart(destination_, parameters_, true, {0, parameters_.layout.files()},
                  pool_.listener());
  }

  void Transfer() {
    const Layout& layout = parameters_.layout;
    std::optional<post::Solution> best;
    for (const Directory& source : sources_) {
      best = Better(layout, best, BestStoredNonce(source, parameters_, pool_));
    }
    if (!writer_) writer_ = Writer::ForNew(destination_.place.path(), settings_, pool_.control());
    destination_.place = writer_->place();
    NonceKeeper nonce(*writer_, parameters_, sources_.front().metadata);
    nonce.SetPart(std::nullopt);
    nonce.Start(best);
    for (const Directory& source : sources_) {
      const std::optional<KeyFile> key = ReadKey(source.place);
      if (key && !ReadKey(destination_.place) && !destination_.broken_links.contains(kKeyName)) {
        writer_->CopyKey(*key);
      }
    }
    TransferFiles();
    writer_->RequireOurs();
    RequireSoundEnds(destination_.place, parameters_, {0, layout.files()}, pool_);
    SyncDirectory(destination_.place);
    if (Directory(destination_.place).IsComplete(layout)) nonce.Complete(pool_);
  }

 private:
  [[nodiscard]] RequestedParameters Settled() const {
    return {.node_id = parameters_.node_id,
            .commitment_atx_id = parameters_.commitment_atx_id,
            .layout = parameters_.layout,
            .n = parameters_.n};
  }

  // From here on, a source's sizes count its sound labels only.
  void ChooseFiles(Directory& source) {
    const Layout& layout = parameters_.layout;
    for (const auto& [file, bytes] : source.sizes) {
      if (bytes < layout.BytesIn(file) + kLabelBytes) continue;
      Fail(KILN_ERROR_MISMATCH, "{} has {} bytes where {} belong. Nothing was changed; run verify",
           QuotePath(source.FilePath(file)), bytes, layout.BytesIn(file));
    }
    for (const auto& [file, labels] :
         FindBadTails(source, parameters_, {0, layout.files()}, pool_)) {
      source.sizes[file] = labels * kLabelBytes;
    }
    for (const auto& [file, bytes] : source.sizes) {
      if (bytes < kLabelBytes) continue;
      const Directory*& holder = chosen_[file];
      if (holder != nullptr) {
        RequireSameLabels(holder->FilePath(file), source.FilePath(file),
                          std::min(bytes, holder->Bytes(file)) / kLabelBytes, pool_.control());
      }
      if (holder == nullptr || bytes > holder->Bytes(file)) holder = &source;
    }
  }

  [[nodiscard]] bool IsInPlace(const Directory& source, uint64_t file) const {
    const std::optional<FileFacts> theirs = Examine(source.FilePath(file));
    const std::optional<FileFacts> ours = Examine(destination_.FilePath(file));
    return theirs && ours && theirs->identity == ours->identity;
  }

  // A link is copied, since it may be relative.
  [[nodiscard]] bool CanRename(const Directory& source, uint64_t file) const {
    return move_ && !IsLink(source.FilePath(file)) &&
           FileSystemId(source.FilePath(file).path()) ==
               FileSystemId(LinkTarget(destination_.FilePath(file)).path());
  }

  void RequireSpace() const {
    std::map<uint64_t, uint64_t> needed;
    for (const auto& [file, source] : chosen_) {
      if (!IsInPlace(*source, file) && !CanRename(*source, file))
        needed[file] = source->Bytes(file);
    }
    destination_.RequireSpace(needed);
  }

  void TransferFiles() const {
    uint64_t total = 0;
    for (const auto& [file, source] : chosen_) total += source->Bytes(file) / kLabelBytes;
    Progress progress(pool_.listener(), KILN_POSTDATA_WRITING, 0, total);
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
      if (source->Bytes(file) == parameters_.layout.BytesIn(file))
        pool_.listener().FileFinished(file);
    }
  }

  void TransferFile(const Directory& source, uint64_t file) const {
    const Place from = source.FilePath(file);
    const uint64_t labels = source.Bytes(file) / kLabelBytes;
    const auto part_writer = part_writers_.find(source.place.anchor());
    if (!IsInPlace(source, file)) {
      const bool takes = part_writer != part_writers_.end() && part_writer->second != nullptr;
      if (takes) part_writer->second->RequireOurs();
      const bool moved = takes && CanRename(source, file) && writer_->TryMove(from, file);
      if (!moved) writer_->Copy(from, file, labels);
      if (!moved && takes) part_writer->second->Delete(FileName(file), {});
    }
    if (FileSize(destination_.FilePath(file)) != source.Bytes(file))
      writer_->CutBadTail(file, labels);
  }

  DevicePool& pool_;
  const RequestedParameters& requested_;
  Writer::Settings settings_;
  bool move_;
  std::unique_ptr<Writer> writer_;
  std::map<const Place::Anchor*, std::unique_ptr<Writer>> part_writers_;
  Directory destination_;
  std::vector<Directory> sources_;
  Parameters parameters_;
  std::map<uint64_t, const Directory*> chosen_;
};

}  // namespace

void Merge(const Path& destination, std::span<const Path> parts,
           const RequestedParameters& requested, bool move, DevicePool& pool) {
  Merger merger(destination, requested, move, pool);
  merger.Gather(parts);
  merger.Check();
  merger.Transfer();
}

}  // namespace kiln::impl::postdata
