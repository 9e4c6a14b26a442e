#include "core/os/draft.hpp"

#include <cstdlib>

#include "core/error.hpp"
#include "core/os/native.hpp"
#include "core/os/system.hpp"

namespace kiln::impl {
namespace {

constexpr std::string_view kDraftPrefix = ".kiln-";

// A draft's name leaves out the target's, because other programs might take it for their file.
std::string DraftName(uint64_t number) {
  const uint64_t checksum = (number ^ 0x6b696c6e64726166) * 0x9e3779b97f4a7c15;
  return fmt::format("{}{:016x}-{:016x}.tmp", kDraftPrefix, number, checksum);
}

bool IsDraftName(const std::string& name) {
  return name.starts_with(kDraftPrefix) &&
         name == DraftName(std::strtoull(name.c_str() + kDraftPrefix.size(), nullptr, 16));
}

// A draft that cannot be opened was left by root, which crashed before it changed the owner.
bool IsBeingWritten(const Place& draft) {
  try {
    return !File(draft, File::Mode::kRead).TryLock(0, File::Lock::kShared);
  } catch (const Failure&) {
    return false;
  }
}

}  // namespace

Draft::Draft(Place target, const Ownership& ownership)
    : target_(std::move(target)), temporary_(target_.parent() / DraftName(RandomSeed())) {
  const bool is_private = ownership.mode == Ownership::kPrivate;
  file_ = std::make_unique<File>(temporary_,
                                 is_private ? File::Mode::kCreatePrivate : File::Mode::kCreate);
  file_->SetOwnership(ownership);
  try {
    file_->TryLock(0, File::Lock::kExclusive);
  } catch (const Failure&) {
    return;  // A file system without locks can still hold a cache or a linked file.
  }
}

void Draft::Publish() {
  if (const std::error_code error = RenameOver(temporary_, target_)) {
    native::FailTo("create", target_, error);
  }
  SyncDirectory(target_.parent());
}

bool Draft::PublishAsNew() {
  const std::error_code error = native::Rename(temporary_, target_, native::Existing::kKeep);
  if (error == std::errc::file_exists) return false;
  if (error) native::FailTo("create", target_, error);
  SyncDirectory(target_.parent());
  return true;
}

Ownership OwnershipOr(const Place& place, const Ownership& otherwise) {
  const std::optional<FileFacts> old = Examine(place);
  return old ? old->ownership : otherwise;
}

void RemoveAbandonedDrafts(const Place& directory) {
  try {
    for (const Path& name : ListNames(directory)) {
      if (IsDraftName(ToText(name)) && !IsBeingWritten(directory / name)) {
        RemoveIfPossible(directory / name);
      }
    }
  } catch (const Failure&) {
    return;  // Whoever needs the directory reports that it cannot be read.
  }
}

std::unique_ptr<File> OpenOrCreate(const Place& place, const Ownership& ownership) {
  if (Examine(place)) return std::make_unique<File>(place, File::Mode::kWrite);
  if (native::IsRootActingFor(ownership)) {
    // Another process may be first, and its file will do.
    std::ignore = Draft(LinkTarget(place), ownership).PublishAsNew();
  }
  auto file = std::make_unique<File>(place, File::Mode::kWrite);
  if (!native::IsRootActingFor(ownership)) file->SetOwnership(ownership);
  return file;
}

void ReplaceSmallFile(const Place& place, std::string_view contents) {
  Draft draft(place, OwnPrivateFiles());
  draft.file().Write(0, AsBytes(contents));
  draft.file().Sync();
  draft.Publish();
}

void CreateSmallFile(const Place& place, std::string_view contents, const Ownership& ownership) {
  Draft draft(place, ownership);
  draft.file().Write(0, AsBytes(contents));
  draft.file().Sync();
  if (!draft.PublishAsNew())
    native::FailTo("create", place, make_error_code(std::errc::file_exists));
}

}  // namespace kiln::impl
