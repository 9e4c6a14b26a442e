#include "runtime/devices/drivers.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>

#include "core/error.hpp"
#include "core/os/system.hpp"
#include "core/sizes.hpp"

namespace kiln::impl {
namespace {

#if defined(__ELF__) && defined(__LP64__)
constexpr bool kHasElf64 = true;
#else
constexpr bool kHasElf64 = false;
#endif

// What is needed of a 64-bit ELF file's header. The table of sections is the last thing in the
// file.
struct ElfHeader {
  std::array<char, 4> magic;
  std::array<char, 36> unused;
  uint64_t sections_offset;
  std::array<char, 10> more_unused;
  uint16_t section_bytes, section_count, names_section;
};

bool IsDamagedPoclFile(const Path& path) {
  const bool is_library = path.extension() == ".so";
  if (!is_library && path.filename() != "program.bc") return false;
  const File file(path, File::Mode::kRead);
  std::array<uint8_t, sizeof(ElfHeader)> start{};
  if (file.size() < start.size()) return true;
  file.Read(0, start);
  const auto header = std::bit_cast<ElfHeader>(start);
  const std::string_view magic(header.magic.data(), header.magic.size());
  if (!is_library) return magic != "BC\xc0\xde";
  const uint64_t sections_bytes = uint64_t{header.section_bytes} * header.section_count;
  return magic != "\177ELF" || header.sections_offset + sections_bytes > file.size();
}

// pocl spells a program's digest in the letters A to P: two for a folder, and the rest within it.
std::vector<Path> FoldersOfDigests(const Path& parent, size_t shortest, size_t longest) {
  std::vector<Path> folders = SortedEntries(parent);
  std::erase_if(folders, [&](const Path& folder) {
    const std::string name = ToText(folder.filename());
    return name.size() < shortest || name.size() > longest || IsLink(folder) ||
           name.find_first_not_of("ABCDEFGHIJKLMNOP") != std::string::npos;
  });
  return folders;
}

size_t RemoveDamagedFilesIn(const Path& program) {
  size_t removed = 0;
  try {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(program)) {
      if (entry.is_symlink() || !entry.is_regular_file() || !IsDamagedPoclFile(entry)) continue;
      Remove(entry.path());
      ++removed;
    }
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): it is another user's.
  }
  return removed;
}

}  // namespace

Path PoclCacheDirectory() {
  if (const std::string named = Environment("POCL_CACHE_DIR"); !named.empty()) return ToPath(named);
#ifdef _WIN32
  return {};
#else
  if (const Path chosen = Environment("XDG_CACHE_HOME"); !chosen.empty()) return chosen / "pocl";
  const Path home = Environment("HOME");
  return home.empty() ? "/tmp/pocl" : home / ".cache" / "pocl";
#endif
}

std::optional<std::string> FaultOfPoclCache() {
  constexpr uint64_t kRoom = 32 * kMiB;
  const Path directory = PoclCacheDirectory();
  if (directory.empty()) return std::nullopt;
  const auto fault = [&](const char* what) {
    return fmt::format("pocl's cache folder {} {}", QuotePath(directory), what);
  };
  if (!IsWritableDirectory(directory)) return fault("cannot be written");
  if (FreeSpace(directory) < kRoom) return fault("is on a full disk");
  if (!MayRunProgramsFrom(directory)) return fault("is on a disk mounted with noexec");
  return std::nullopt;
}

size_t RemoveDamagedPoclFiles() {
  if (!kHasElf64) return 0;
  size_t removed = 0;
  // Unless POCL_CACHE_DIR names the folder, pocl keeps programs one level down.
  const Path root = Environment("POCL_CACHE_DIR").empty() ? PoclCacheDirectory() / "kcache"
                                                          : PoclCacheDirectory();
  for (const Path& prefix : FoldersOfDigests(root, 2, 2)) {
    for (const Path& program : FoldersOfDigests(prefix, 32, 64)) {
      removed += RemoveDamagedFilesIn(program);
    }
  }
  return removed;
}

}  // namespace kiln::impl
