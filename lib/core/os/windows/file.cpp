#include <array>
#include <cstring>
#include <map>

#include "core/os/native.hpp"
#include "core/os/windows/win32.hpp"

// After windows.h.
#include <winioctl.h>

namespace kiln::impl {
namespace {

using win32::Handle;

[[noreturn]] void FailTo(const char* action, const Path& path) {
  native::FailTo(action, path, win32::LastError());
}

bool WasMissing() {
  return GetLastError() == ERROR_FILE_NOT_FOUND || GetLastError() == ERROR_PATH_NOT_FOUND;
}

// A virus scanner, a reader or a pending deletion can hold a name for a moment.
bool Patiently(const auto& attempt) {
  for (DWORD milliseconds = 1;; milliseconds *= 2) {
    if (attempt()) return true;
    const DWORD error = GetLastError();
    if (error != ERROR_ACCESS_DENIED && error != ERROR_SHARING_VIOLATION) return false;
    if (milliseconds > 512) return false;
    Sleep(milliseconds);
  }
}

// Returns null on failure. As on POSIX, others may read, write, rename and delete the open file.
Handle Open(const Path& path, DWORD access, DWORD disposition = OPEN_EXISTING, DWORD flags = 0,
            SECURITY_ATTRIBUTES* security = nullptr) {
  HANDLE handle =
      CreateFileW(path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                  security, disposition, flags | FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  return Handle(handle == INVALID_HANDLE_VALUE ? nullptr : handle);
}

BY_HANDLE_FILE_INFORMATION Information(const Handle& handle, const Path& path) {
  BY_HANDLE_FILE_INFORMATION information{};
  if (GetFileInformationByHandle(handle.get(), &information) == FALSE) FailTo("examine", path);
  return information;
}

FileFacts FactsOf(const Handle& handle, const Path& path) {
  if (GetFileType(handle.get()) != FILE_TYPE_DISK) native::FailIrregular(path);
  const BY_HANDLE_FILE_INFORMATION file = Information(handle, path);
  if ((file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0) native::FailIrregular(path);
  const auto join = [](uint64_t high, DWORD low) { return (high << 32) | low; };
  return {.size = join(file.nFileSizeHigh, file.nFileSizeLow),
          .identity = {file.dwVolumeSerialNumber, join(file.nFileIndexHigh, file.nFileIndexLow)},
          .names = file.nNumberOfLinks,
          .ownership = {}};
}

OVERLAPPED At(uint64_t offset) {
  OVERLAPPED position{};
  position.Offset = static_cast<DWORD>(offset);
  position.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return position;
}

// The start of REPARSE_DATA_BUFFER, which only the driver kit declares.
struct ReparseHeader {
  uint32_t tag;
  uint16_t data_bytes, reserved;
  uint16_t name_offset, name_bytes, print_name_offset, print_name_bytes;
};

}  // namespace

Path ToPath(std::string_view text) { return win32::Wide(text); }

std::string ToText(const Path& path) { return win32::Utf8(path.native()); }

// Windows has no calls relative to a directory. Instead, it lets nobody move or remove one that is
// open without FILE_SHARE_DELETE, so its path stays true.
struct Place::Anchor {
  Handle handle;
};

std::optional<Place> Place::OpenAsDirectory(Links links) const {
  if (links == Links::kRefuse && IsLink(*this)) native::FailForeign(*this);
  HANDLE handle =
      CreateFileW(path_.c_str(), FILE_LIST_DIRECTORY, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                  OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  if (handle == INVALID_HANDLE_VALUE && WasMissing()) return std::nullopt;
  if (handle == INVALID_HANDLE_VALUE) FailTo("open the directory", path_);
  auto anchor = std::make_shared<const Anchor>(Anchor{Handle(handle)});
  if ((Information(anchor->handle, path_).dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) == 0) {
    native::FailTo("open the directory", path_, make_error_code(std::errc::not_a_directory));
  }
  return Place(std::move(anchor), path_, {});
}

bool Place::IsStillAtPath() const { return Open(path_, 0) != nullptr; }

std::vector<Path> ListNames(const Place& directory) {
  std::vector<Path> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(native::Absolute(directory.path() / "."), error),
       end;
       !error && entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error) native::FailTo("list", directory, error);
  return names;
}

struct File::Native {
  Handle handle;
  std::map<unsigned, Lock> locks;
};

File::File(Place place, Mode mode) : place_(std::move(place)), native_(std::make_unique<Native>()) {
  const bool only_reads = mode == Mode::kRead || mode == Mode::kReadOwn;
  const DWORD access = GENERIC_READ | (only_reads ? 0 : GENERIC_WRITE);
  DWORD disposition = OPEN_EXISTING;
  if (mode == Mode::kWrite) disposition = OPEN_ALWAYS;
  if (mode == Mode::kCreate || mode == Mode::kCreatePrivate) disposition = CREATE_NEW;
  const DWORD flags = mode == Mode::kReadOwn ? FILE_FLAG_OPEN_REPARSE_POINT : 0;
  std::optional<win32::PrivateAccess> private_access;
  if (mode == Mode::kCreatePrivate) private_access.emplace();
  const bool opened = Patiently([&] {
    native_->handle = Open(place_.path(), access, disposition, flags,
                           private_access ? private_access->attributes() : nullptr);
    return native_->handle != nullptr;
  });
  if (!opened) FailTo("open", place_.path());
  FactsOf(native_->handle, place_.path());
  if (mode == Mode::kReadOwn && (IsLink(place_) || !win32::IsOurs(native_->handle))) {
    native::FailForeign(place_);
  }
}

// Windows would release the locks only some time after the handle closes.
File::~File() {
  for (const auto& [slot, lock] : native_->locks) TryLock(slot, Lock::kNone);
}

uint64_t File::size() const { return FactsOf(native_->handle, place_.path()).size; }

size_t File::ReadSome(uint64_t offset, std::span<uint8_t> bytes) const {
  OVERLAPPED position = At(offset);
  const auto size = static_cast<DWORD>(std::min(bytes.size(), kLongestTransfer));
  DWORD got = 0;
  if (ReadFile(native_->handle.get(), bytes.data(), size, &got, &position) == FALSE &&
      GetLastError() != ERROR_HANDLE_EOF) {
    FailTo("read", place_.path());
  }
  return got;
}

size_t File::WriteSome(uint64_t offset, std::span<const uint8_t> bytes) {
  OVERLAPPED position = At(offset);
  const auto size = static_cast<DWORD>(std::min(bytes.size(), kLongestTransfer));
  DWORD put = 0;
  if (WriteFile(native_->handle.get(), bytes.data(), size, &put, &position) == FALSE) {
    FailTo("write", place_.path());
  }
  return put;
}

void File::Truncate(uint64_t size) {
  FILE_END_OF_FILE_INFO end{};
  end.EndOfFile.QuadPart = static_cast<LONGLONG>(size);
  if (SetFileInformationByHandle(native_->handle.get(), FileEndOfFileInfo, &end, sizeof end) ==
      FALSE) {
    FailTo("truncate", place_.path());
  }
}

void File::Sync() {
  if (FlushFileBuffers(native_->handle.get()) == FALSE) FailTo("sync", place_.path());
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static)
void File::SetOwnership(const Ownership& /*ownership*/) {}

// Windows' locks bar reading, so the slots lie far beyond any contents. They stack instead of
// converting: the new one is taken first, and an unlock then removes the exclusive one.
bool File::TryLock(unsigned slot, Lock lock) {
  Lock& held = native_->locks[slot];
  if (lock == held) return true;
  HANDLE handle = native_->handle.get();
  OVERLAPPED position = At((uint64_t{1} << 62) + slot);
  const DWORD kind = lock == Lock::kExclusive ? LOCKFILE_EXCLUSIVE_LOCK : 0;
  if (lock != Lock::kNone &&
      LockFileEx(handle, kind | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &position) == FALSE) {
    if (GetLastError() != ERROR_LOCK_VIOLATION) FailTo("lock", place_.path());
    return false;
  }
  if (held != Lock::kNone) UnlockFileEx(handle, 0, 1, 0, &position);
  held = lock;
  return true;
}

// Windows reveals a lock only to someone who tries to take it. Closing the file releases it again.
bool File::IsLocked(const Place& place, unsigned slot) {
  return Examine(place) && !File(place, Mode::kRead).TryLock(slot, Lock::kExclusive);
}

bool File::IsStillAtPath() const {
  const Handle named = Open(place_.path(), 0);
  return named &&
         FactsOf(named, place_.path()).identity == FactsOf(native_->handle, place_.path()).identity;
}

std::optional<FileFacts> Examine(const Place& place) {
  const Path& path = place.path();
  Handle handle;
  if (Patiently([&] { return (handle = Open(path, 0)) != nullptr; })) return FactsOf(handle, path);
  if (!WasMissing()) FailTo("examine", path);
  return std::nullopt;
}

// MinGW's std::filesystem knows nothing of links.
std::optional<Path> ReadLink(const Place& place) {
  const Path& path = place.path();
  const DWORD attributes = GetFileAttributesW(path.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES || (attributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0) {
    return std::nullopt;
  }
  const Handle handle = Open(path, 0, OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT);
  std::array<char, MAXIMUM_REPARSE_DATA_BUFFER_SIZE> data{};
  DWORD size = 0;
  if (!handle || DeviceIoControl(handle.get(), FSCTL_GET_REPARSE_POINT, nullptr, 0, data.data(),
                                 data.size(), &size, nullptr) == FALSE) {
    return std::nullopt;  // It fails again when it is opened.
  }
  ReparseHeader header{};
  std::memcpy(&header, data.data(), sizeof header);
  const bool is_symbolic = header.tag == IO_REPARSE_TAG_SYMLINK;
  const size_t start = sizeof header + (is_symbolic ? 4 : 0) + header.name_offset;
  if (!is_symbolic && header.tag != IO_REPARSE_TAG_MOUNT_POINT) return std::nullopt;
  if (start + header.name_bytes > size) return std::nullopt;
  std::wstring name(header.name_bytes / 2, L'\0');
  std::memcpy(name.data(), data.data() + start, 2 * name.size());
  // The kernel spells an absolute path with \??\ in front, which programs cannot open.
  if (name.starts_with(LR"(\??\UNC\)")) return name.replace(0, 7, LR"(\)");
  if (name.starts_with(LR"(\??\)") && name.find(L':') == 5) return name.substr(4);
  if (name.starts_with(LR"(\??\)")) name[1] = L'\\';
  return name;
}

// NTFS journals its directories, and our renames are written through.
void SyncDirectory(const Place& /*directory*/) {}

Ownership OwnPrivateFiles() { return {.user = 0, .group = 0, .mode = Ownership::kPrivate}; }

void CreateOwnDirectory(const Place& place) { CreateDirectories(place.path()); }

Writers WritersOf(const Place& /*directory*/) { return Writers::kUs; }

bool IsAnotherUsersLink(const Place& /*place*/) { return false; }

Ownership OwnershipWithin(const Place& /*directory*/) { return {}; }

std::error_code native::Rename(const Place& from, const Place& to, Existing existing) {
  const DWORD flags =
      MOVEFILE_WRITE_THROUGH | (existing == Existing::kReplace ? MOVEFILE_REPLACE_EXISTING : 0);
  if (Patiently(
          [&] { return MoveFileExW(from.path().c_str(), to.path().c_str(), flags) != FALSE; }))
    return {};
  if (GetLastError() == ERROR_ALREADY_EXISTS) return make_error_code(std::errc::file_exists);
  return win32::LastError();
}

std::error_code native::Unlink(const Place& place) {
  if (Patiently([&] { return DeleteFileW(place.path().c_str()) != FALSE; })) return {};
  return WasMissing() ? make_error_code(std::errc::no_such_file_or_directory) : win32::LastError();
}

bool native::IsRootActingFor(const Ownership& /*ownership*/) { return false; }

void native::GiveToParentsOwner(const Path& /*directory*/) {}

// A directory inherits its parent's access list, which under a user's profile is private.
void native::MakePrivate(const Path& /*directory*/) {}

// MinGW's std::filesystem takes a network path for a local one.
Path native::Absolute(const Path& path) {
  std::wstring full(win32::kLongestText, L'\0');
  const DWORD length = GetFullPathNameW(path.c_str(), win32::kLongestText, full.data(), nullptr);
  if (length == 0 || length >= win32::kLongestText) kiln::impl::FailTo("examine", path);
  return full.substr(0, length);
}

// std::filesystem would ask about the parent, which for a mount point is another drive.
uint64_t native::FreeSpace(const Path& path) {
  const Path directory = (std::filesystem::is_regular_file(path) ? path.parent_path() : path) / "";
  ULARGE_INTEGER available{};
  if (GetDiskFreeSpaceExW(directory.c_str(), &available, nullptr, nullptr) == FALSE) {
    kiln::impl::FailTo("examine", path);
  }
  return available.QuadPart;
}

uint64_t native::FileSystemId(const Path& path) {
  const Handle handle = Open(path, 0);
  if (!handle) kiln::impl::FailTo("examine", path);
  return Information(handle, path).dwVolumeSerialNumber;
}

}  // namespace kiln::impl
