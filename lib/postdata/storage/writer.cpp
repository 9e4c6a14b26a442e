#include "postdata/storage/writer.hpp"

#include <set>

#include "core/error.hpp"
#include "core/os/draft.hpp"
#include "core/sizes.hpp"

namespace kiln::impl::postdata {
namespace {

Ownership OwnershipOfNewFiles(const Place& directory) {
  const std::optional<FileFacts> metadata = Examine(directory / kMetadataName);
  const Ownership within = OwnershipWithin(directory);
  if (!metadata) return within;
  constexpr uint32_t kReadAndWrite = 0666;
  const uint32_t mode = (metadata->ownership.mode & kReadAndWrite) | Ownership::kPrivate;
  // Root's metadata in a user's directory is no model: it may be from an earlier run with sudo.
  if (metadata->ownership.user == 0) return {within.user, within.group, mode};
  return {metadata->ownership.user, metadata->ownership.group, mode};
}

std::optional<Parameters> RecordedIn(const Place& directory) {
  const std::optional<Metadata> metadata = LoadMetadata(directory);
  return metadata ? std::optional(metadata->parameters) : std::nullopt;
}

bool IsSameData(const std::optional<Parameters>& a, const std::optional<Parameters>& b) {
  if (!a || !b) return !a && !b;
  // postcli drops N when it rewrites the metadata, so an unknown N agrees with any.
  return a->node_id == b->node_id && a->commitment_atx_id == b->commitment_atx_id &&
         a->layout == b->layout && (a->n == b->n || a->n == 0 || b->n == 0);
}

std::span<const uint8_t> BytesOf(std::span<const Label> labels) {
  return {reinterpret_cast<const uint8_t*>(labels.data()), labels.size_bytes()};
}

}  // namespace

std::unique_ptr<Writer> Writer::IfPresent(const Path& path, Settings settings,
                                          const Control& control) {
  const std::optional<Place> opened = OpenIfPresent(path);
  return opened ? std::make_unique<Writer>(*opened, settings, control) : nullptr;
}

Writer::Writer(const Place& opened, Settings settings, const Control& control)
    : place_(opened),
      settings_(settings),
      control_(control),
      ownership_(OwnershipOfNewFiles(opened)),
      lock_(opened, ownership_, settings.team, control),
      recorded_(RecordedIn(opened)) {
  if (lock_.leads()) RemoveLeftovers();
}

void Writer::RequireOurs() {
  const auto stop = [&](const char* what) {
    Fail(KILN_ERROR_IO,
         "{}: {} was removed or replaced during the job, which stops here. Look at what is there "
         "now",
         QuotePath(place_), what);
  };
  if (!place_.IsStillAtPath()) stop("the directory");
  if (!lock_.is_intact()) stop("its lock file");
  lock_.Exclusively([&] {
    if (!IsSameData(RecordedIn(place_), recorded_)) stop("its metadata");
  });
}

void Writer::Finish(const Layout& layout, FileRange range) {
  RequireOurs();
  SyncDirectory(place_);
  for (uint64_t file = range.first; file < range.end; ++file) {
    const Place ours = place_ / FileName(file);
    RequireLinkTarget(ours);
    const uint64_t bytes = FileSize(ours).value_or(0);
    if (bytes == layout.BytesIn(file)) continue;
    Fail(KILN_ERROR_IO,
         "{} was changed or removed during the job, and has {} of {} bytes; run it again",
         QuotePath(ours), bytes, layout.BytesIn(file));
  }
}

void Writer::SaveMetadata(const Metadata& metadata) {
  RequireOurs();
  if (const std::optional<std::string> text = ChangedMetadataText(place_, metadata)) {
    const Place target = TargetOf(kMetadataName);
    Draft draft(target, OwnershipOr(target, ownership_));
    draft.file().Write(0, AsBytes(*text));
    draft.file().Sync();
    RequireOurs();
    recorded_ = metadata.parameters;
    draft.Publish();
  }
}

void Writer::SaveKey(const KeyFile& key) {
  RequireOurs();
  const Ownership owner{ownership_.user, ownership_.group, Ownership::kPrivate};
  CreateSmallFile(place_ / kKeyName, key.text, owner);
}

void Writer::WriteLabels(uint64_t file, uint64_t first, std::span<const Label> labels) {
  RequireOurs();
  const Place target = TargetOf(FileName(file));
  const auto shortened = [&] {
    Fail(KILN_ERROR_IO, "{} was shortened or removed during the job; run it again",
         QuotePath(target));
  };
  if (first != 0 && !Examine(target)) shortened();
  const std::unique_ptr<File> opened = OpenOrCreate(target, ownership_);
  // The job may have been suspended since the first check, and have opened someone else's file.
  RequireOurs();
  const uint64_t size_before = opened->size();
  // Writing on would leave a hole that passes for labels.
  if (size_before < first * kLabelBytes) shortened();
  try {
    opened->Write(first * kLabelBytes, BytesOf(labels));
    opened->Sync();
  } catch (const Failure& failure) {
    try {
      opened->Truncate(size_before);
    } catch (const Failure&) {
      throw failure;  // The first failure is the cause.
    }
    throw;
  }
}

void Writer::AppendLabels(uint64_t file, uint64_t first, std::span<const Label> labels) {
  RequireOurs();
  const Place ours = place_ / FileName(file);
  if (FileSize(ours).value_or(0) / kLabelBytes > first) {
    Fail(KILN_ERROR_IO, "something else wrote {} during the job, which stops here; verify the data",
         QuotePath(ours));
  }
  WriteLabels(file, first, labels);
}

void Writer::CutBadTail(uint64_t file, uint64_t labels) {
  File opened(place_ / FileName(file), File::Mode::kUpdate);
  RequireOurs();
  opened.Truncate(labels * kLabelBytes);
  opened.Sync();
}

void Writer::Shorten(uint64_t file, uint64_t labels, const Listener& listener) {
  const Place ours = place_ / FileName(file);
  if (IsLink(ours)) {
    listener.Notice("replacing the link {} with a shorter copy; {} stays whole", FileName(file),
                    QuotePath(LinkTarget(ours)));
  } else if (!HasOtherName(ours)) {
    CutBadTail(file, labels);
    return;
  }
  CopyTo(ours, ours, labels);
}

void Writer::Delete(const std::string& name, const Listener& listener) {
  const Place file = place_ / name;
  if (IsLink(file)) {
    listener.Notice("deleting the link {}; {} stays", name, QuotePath(LinkTarget(file)));
  } else {
    listener.Notice("deleting {}", name);
  }
  RequireOurs();
  Remove(file);
  if (name == kMetadataName) recorded_.reset();
}

void Writer::Copy(const Place& from, uint64_t file, uint64_t labels) {
  CopyTo(from, TargetOf(FileName(file)), labels);
}

bool Writer::TryMove(const Place& from, uint64_t file) {
  const Place target = TargetOf(FileName(file));
  const std::optional<FileFacts> moved = Examine(from);
  // The file must pass to this directory's owner, which would also change its other hard links.
  if (moved && moved->ownership.user != ownership_.user) {
    if (moved->names != 1) return false;
    File(from, File::Mode::kRead).SetOwnership(ownership_);
  }
  RequireOurs();
  return !RenameOver(from, target);
}

Place Writer::TargetOf(const std::string& name) const {
  if (!settings_.may_create_link_targets) RequireLinkTarget(place_ / name);
  return LinkTarget(place_ / name);
}

// What is at the target stays until the copy is whole.
void Writer::CopyTo(const Place& from, const Place& target, uint64_t labels) {
  constexpr uint64_t kLabelsPerWrite = 32 * kMiB / kLabelBytes;
  const File source(from, File::Mode::kRead);
  RequireOurs();
  Draft draft(target, OwnershipOr(target, ownership_));
  for (uint64_t first = 0; first < labels; first += kLabelsPerWrite) {
    control_.Rest(0);
    const std::vector<Label> block =
        ReadLabels(source, first, std::min(kLabelsPerWrite, labels - first));
    draft.file().Write(first * kLabelBytes, BytesOf(block));
    draft.file().Sync();
  }
  RequireOurs();
  draft.Publish();
}

// A draft lies beside its target, which for a link is in another folder.
void Writer::RemoveLeftovers() const {
  RemoveAbandonedDrafts(place_);
  std::vector<std::string> names{kMetadataName};
  for (const uint64_t file : ListDataFiles(place_)) names.push_back(FileName(file));
  std::set<Path> seen{place_.path()};
  for (const std::string& name : names) {
    try {
      const Place folder = LinkTarget(place_ / name).parent();
      if (seen.insert(folder.path()).second) RemoveAbandonedDrafts(folder);
    } catch (const Failure&) {
      continue;  // The links form a loop, which the command will report.
    }
  }
}

}  // namespace kiln::impl::postdata
