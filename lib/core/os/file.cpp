#include "core/os/file.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/os/native.hpp"
#include "core/os/system.hpp"
#include "core/text.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

Path NearestExisting(const Path& path) {
  Path existing = native::Absolute(path);
  // On Windows, even the root may be missing.
  while (!fs::exists(existing) && existing.has_relative_path()) existing = existing.parent_path();
  return existing;
}

// Writes and syncs a temporary file beside `path`, and then gives it its name.
void WriteThenPublish(const Path& path, std::string_view contents, std::string_view suffix,
                      native::Existing existing) {
  const Path temporary = Path(path) += suffix;
  std::error_code ignored;
  try {
    fs::remove(temporary, ignored);
    {
      File file(temporary, File::Mode::kWrite);
      file.Write(0, AsBytes(contents));
      file.Sync();
    }
    if (const auto error = native::Rename(temporary, path, existing)) {
      native::FailTo("create", path, error);
    }
  } catch (...) {
    fs::remove(temporary, ignored);
    throw;
  }
  SyncDirectory(native::Absolute(path).parent_path());
}

}  // namespace

void native::FailTo(const char* action, const Path& path, std::error_code reason) {
  Fail(KILN_ERROR_IO, "cannot {} {}: {}", action, QuotePath(path),
       Printable(Trim(reason.message())));
}

void native::FailIrregular(const Path& path) {
  Fail(KILN_ERROR_IO, "{} is not a regular file", QuotePath(path));
}

std::string QuotePath(const Path& path) { return Quote(ToText(path)); }

void File::Read(uint64_t offset, std::span<uint8_t> bytes) const {
  while (!bytes.empty()) {
    const size_t got = ReadSome(offset, bytes);
    if (got == 0) Fail(KILN_ERROR_IO, "{} ends early, at byte {}", QuotePath(path_), offset);
    offset += got;
    bytes = bytes.subspan(got);
  }
}

void File::Write(uint64_t offset, std::span<const uint8_t> bytes) {
  while (!bytes.empty()) {
    const size_t put = WriteSome(offset, bytes);
    if (put == 0) native::FailTo("write", path_, make_error_code(std::errc::no_space_on_device));
    offset += put;
    bytes = bytes.subspan(put);
  }
}

std::optional<uint64_t> FileSize(const Path& path) {
  const std::optional<FileFacts> facts = Examine(path);
  return facts ? std::optional(facts->size) : std::nullopt;
}

Path LinkTarget(Path path) {
  constexpr int kLongestChain = 40;
  for (int links = 0; const std::optional<Path> target = ReadLink(path); ++links) {
    if (links == kLongestChain) {
      native::FailTo("follow", path, make_error_code(std::errc::too_many_symbolic_link_levels));
    }
    path = path.parent_path() / *target;
  }
  return path;
}

std::optional<std::string> ReadSmallFile(const Path& path, uint64_t limit) {
  if (!FileSize(path)) return std::nullopt;
  const File file(path, File::Mode::kRead);
  const uint64_t size = file.size();
  if (size > limit) {
    Fail(KILN_ERROR_DAMAGED, "{} has {} bytes; the limit is {}", QuotePath(path), size,
         ByteSize(limit));
  }
  std::string contents(size, '\0');
  file.Read(0, {reinterpret_cast<uint8_t*>(contents.data()), contents.size()});
  return contents;
}

void ReplaceSmallFile(const Path& path, std::string_view contents, std::string_view suffix) {
  WriteThenPublish(LinkTarget(path), contents, suffix, native::Existing::kReplace);
}

void CreateSmallFile(const Path& path, std::string_view contents) {
  WriteThenPublish(path, contents, ".tmp", native::Existing::kKeep);
}

std::error_code RenameOver(const Path& from, const Path& to) {
  return native::Rename(from, to, native::Existing::kReplace);
}

void CreateDirectories(const Path& path) {
  std::error_code error;
  if (fs::create_directories(path, error)) native::MakePrivate(path);
  if (error) native::FailTo("create the directory", path, error);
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
    const ScratchDirectory trial(path);
    return true;
  } catch (const Failure&) {
    return false;
  }
}

uint64_t FreeSpace(const Path& path) { return native::FreeSpace(NearestExisting(path)); }

uint64_t FileSystemId(const Path& path) { return native::FileSystemId(NearestExisting(path)); }

ScratchDirectory::ScratchDirectory(const Path& parent)
    : path_((parent.empty() ? fs::temp_directory_path() : parent) /
            fmt::format("kiln-{:016x}", RandomSeed())) {
  std::error_code error;
  if (!fs::create_directory(path_, error)) {
    native::FailTo("create", path_, error ? error : make_error_code(std::errc::file_exists));
  }
  native::MakePrivate(path_);
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace kiln
