#include "core/os/file.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/os/draft.hpp"
#include "core/os/native.hpp"
#include "core/text.hpp"

namespace kiln::impl {
namespace {

namespace fs = std::filesystem;

Path NearestExisting(const Path& path) {
  Path existing = native::Absolute(path);
  // On Windows, even the root may be missing.
  while (!fs::exists(existing) && existing.has_relative_path()) existing = existing.parent_path();
  return existing;
}

}  // namespace

void native::FailTo(const char* action, const Place& place, std::error_code reason) {
  Fail(KILN_ERROR_IO, "cannot {} {}: {}", action, QuotePath(place),
       Printable(Trim(reason.message())));
}

void native::FailIrregular(const Place& place) {
  Fail(KILN_ERROR_IO, "{} is not a regular file", QuotePath(place));
}

void native::FailForeign(const Place& place) {
  Fail(KILN_ERROR_IO, "another user could have written {}", QuotePath(place));
}

std::string QuotePath(const Place& place) { return Quote(ToText(place.path())); }

void File::Read(uint64_t offset, std::span<uint8_t> bytes) const {
  while (!bytes.empty()) {
    const size_t got = ReadSome(offset, bytes);
    if (got == 0) Fail(KILN_ERROR_IO, "{} ends early, at byte {}", QuotePath(place_), offset);
    offset += got;
    bytes = bytes.subspan(got);
  }
}

void File::Write(uint64_t offset, std::span<const uint8_t> bytes) {
  while (!bytes.empty()) {
    const size_t put = WriteSome(offset, bytes);
    if (put == 0) native::FailTo("write", place_, make_error_code(std::errc::no_space_on_device));
    offset += put;
    bytes = bytes.subspan(put);
  }
}

std::optional<uint64_t> FileSize(const Place& place) {
  const std::optional<FileFacts> facts = Examine(place);
  return facts ? std::optional(facts->size) : std::nullopt;
}

Place LinkTarget(Place place) {
  constexpr int kLongestChain = 40;
  for (int links = 0; const std::optional<Path> target = ReadLink(place); ++links) {
    if (links == kLongestChain) {
      native::FailTo("follow", place, make_error_code(std::errc::too_many_symbolic_link_levels));
    }
    place = place.parent() / *target;
  }
  return place;
}

std::optional<std::string> ReadSmallFile(const Place& place, uint64_t limit, File::Mode mode) {
  if (!FileSize(place)) return std::nullopt;
  const File file(place, mode);
  const uint64_t size = file.size();
  if (size > limit) {
    Fail(KILN_ERROR_DAMAGED, "{} has {} bytes; the limit is {}", QuotePath(place), size,
         ByteSize(limit));
  }
  std::string contents(size, '\0');
  file.Read(0, {reinterpret_cast<uint8_t*>(contents.data()), contents.size()});
  return contents;
}

std::error_code RenameOver(const Place& from, const Place& to) {
  return native::Rename(from, to, native::Existing::kReplace);
}

void Remove(const Place& place) {
  const std::error_code error = native::Unlink(place);
  if (error && error != std::errc::no_such_file_or_directory)
    native::FailTo("remove", place, error);
}

void RemoveIfPossible(const Place& place) noexcept {
  try {
    Remove(place);
  } catch (const std::exception&) {
    return;
  }
}

void CreateDirectories(const Path& path) {
  std::error_code error;
  std::vector<Path> missing;
  for (Path level = path; level.has_relative_path() && !fs::exists(level, error);
       level = level.parent_path()) {
    if (level.has_filename()) missing.push_back(level);
  }
  const bool created = fs::create_directories(path, error);
  if (error) native::FailTo("create the directory", path, error);
  if (!created) return;
  native::MakePrivate(path);
  std::for_each(missing.rbegin(), missing.rend(), native::GiveToParentsOwner);
}

std::vector<Path> SortedEntries(const Path& directory) {
  std::vector<Path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  std::ranges::sort(entries);
  return entries;
}

bool IsWritableDirectory(const Path& path) {
  try {
    CreateDirectories(path);
    const Draft trial(path / "trial", OwnPrivateFiles());
    return true;
  } catch (const Failure&) {
    return false;
  }
}

uint64_t FreeSpace(const Path& path) { return native::FreeSpace(NearestExisting(path)); }

uint64_t FileSystemId(const Path& path) { return native::FileSystemId(NearestExisting(path)); }

}  // namespace kiln::impl
