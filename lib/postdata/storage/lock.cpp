#include "postdata/storage/lock.hpp"

#include <array>
#include <bit>

#include "core/error.hpp"
#include "core/os/draft.hpp"

namespace kiln::impl::postdata {
namespace {

using Lock = File::Lock;
using Token = std::array<uint8_t, 8>;

constexpr const char* kLockName = ".kiln.lock";
constexpr unsigned kJobSlot = 0;
constexpr unsigned kMetadataSlot = 1;

}  // namespace

DirectoryLock::DirectoryLock(const Place& directory, const Ownership& ownership, uint64_t team,
                             const Control& control)
    : place_(directory / kLockName) {
  // A team writes to this file, which must not be someone else's under another name.
  const std::optional<FileFacts> found = Examine(place_);
  if (IsLink(place_) || (found && found->size > sizeof(Token))) {
    Fail(KILN_ERROR_IO, "{} is not Kiln's lock file; move it away", QuotePath(place_));
  }
  while (!TryEnter(ownership, team, control)) control.ThrowIfCancelled();
}

bool DirectoryLock::IsHeld(const Place& directory) {
  return File::IsLocked(directory / kLockName, kJobSlot);
}

// Returns false if the last holder removed the file under us, and we must open the new one.
bool DirectoryLock::TryEnter(const Ownership& ownership, uint64_t team, const Control& control) {
  file_.reset();
  try {
    file_ = OpenOrCreate(place_, ownership);
  } catch (const Failure& failure) {
    if (!Examine(place_)) throw;
    Fail(KILN_ERROR_IO, "{}. If another user's job left it behind, and none is running, remove it",
         failure.what());
  }
  File& file = *file_;
  if (team != 0) control.WaitUntil([&] { return file.TryLock(kMetadataSlot, Lock::kExclusive); });
  leads_ = file.TryLock(kJobSlot, Lock::kExclusive);
  if (!file.IsStillAtPath()) return false;
  if (leads_ && team != 0) {
    file.Write(0, std::bit_cast<Token>(team));
    file.Sync();
    file.TryLock(kJobSlot, Lock::kShared);
  }
  if (leads_) return true;

  Token token{};
  if (team != 0 && file.TryLock(kJobSlot, Lock::kShared) && file.size() == token.size()) {
    file.Read(0, token);
  }
  if (team == 0 || token != std::bit_cast<Token>(team)) {
    Fail(KILN_ERROR_BUSY, "another job is using {}; wait for it to end, or stop it",
         QuotePath(place_.parent()));
  }
  AdmitTeam();
  return true;
}

DirectoryLock::~DirectoryLock() {
  try {
    // Letting go first means that of two members who leave together, one is last.
    file_->TryLock(kJobSlot, Lock::kNone);
    if (file_->TryLock(kJobSlot, Lock::kExclusive) && file_->IsStillAtPath()) Remove(place_);
  } catch (const std::exception&) {
    return;  // A lock file that nobody holds is harmless.
  }
}

void DirectoryLock::AdmitTeam() {
  file_->TryLock(kMetadataSlot, Lock::kNone);
  shared_ = true;
}

void DirectoryLock::Exclusively(const std::function<void()>& update) {
  if (!shared_) {
    update();
    return;
  }
  // This wait cannot be cancelled: updates are brief, and the caller has a nonce to save.
  Control().WaitUntil([&] { return file_->TryLock(kMetadataSlot, Lock::kExclusive); });
  shared_ = false;
  try {
    update();
  } catch (...) {
    AdmitTeam();
    throw;
  }
  AdmitTeam();
}

}  // namespace kiln::impl::postdata
