#include "postdata/storage/directory.hpp"

#include <algorithm>
#include <variant>

#include "core/error.hpp"
#include "core/text.hpp"
#include "postdata/format/identity.hpp"

namespace kiln::impl::postdata {
namespace {

// Returns where the link ends, if `place` is a link and nothing is there.
std::optional<Path> MissingTarget(const Place& place) {
  if (!IsLink(place) || Examine(place)) return std::nullopt;
  return std::filesystem::weakly_canonical(LinkTarget(place).path());
}

}  // namespace

Directory::Directory(const Place& location) : place(location) {
  const auto opened = location.anchor() != nullptr ? location : OpenIfPresent(location.path());
  if (!opened) return;
  place = *opened;
  metadata = LoadMetadata(place);
  for (const char* name : {kMetadataName, kKeyName, kOldKeyName}) {
    if (const auto target = MissingTarget(place / name)) broken_links[name] = *target;
  }
  // Two names for one file would overwrite each other's labels.
  std::map<std::variant<Path, decltype(FileFacts::identity)>, uint64_t> owners;
  for (const uint64_t file : ListDataFiles(place)) {
    try {
      const std::optional<FileFacts> facts = Examine(FilePath(file));
      const std::optional<Path> target = facts ? std::nullopt : MissingTarget(FilePath(file));
      if (!facts && !target) continue;  // It has just been removed.
      if (target) broken_links[FileName(file)] = *target;
      const auto [owner, is_new] =
          facts ? owners.emplace(facts->identity, file) : owners.emplace(*target, file);
      if (!is_new) {
        Fail(KILN_ERROR_IO, "{} is the same file as {}; correct the link",
             QuotePath(FilePath(file)), FileName(owner->second));
      }
      if (facts) sizes[file] = facts->size;
    } catch (const Failure& failure) {
      unreadable[file] = failure.what();
    }
  }
}

uint64_t Directory::Bytes(uint64_t file) const {
  const auto found = sizes.find(file);
  return found != sizes.end() ? found->second : 0;
}

uint64_t Directory::StoredLabels(const Layout& layout, uint64_t file) const {
  return std::min(Bytes(file) / kLabelBytes, layout.LabelsIn(file));
}

uint64_t Directory::StoredLabels(const Layout& layout, FileRange range) const {
  uint64_t labels = 0;
  for (uint64_t file = range.first; file < range.end; ++file) labels += StoredLabels(layout, file);
  return labels;
}

bool Directory::IsComplete(const Layout& layout) const {
  return StoredLabels(layout, layout.all_files()) == layout.total_labels();
}

std::optional<FileRange> Directory::part() const {
  return metadata && !IsComplete(metadata->parameters.layout) ? metadata->part : std::nullopt;
}

const Metadata& Directory::RequireMetadata() const {
  if (metadata) return *metadata;
  if (const auto link = broken_links.find(kMetadataName); link != broken_links.end()) {
    Fail(KILN_ERROR_DAMAGED, "{} is {}", QuotePath(place / kMetadataName),
         DescribeBrokenLink(link->second));
  }
  Fail(KILN_ERROR_DAMAGED, "{} does not exist; is that the data directory?",
       QuotePath(place / kMetadataName));
}

void Directory::RequireReadable() const {
  if (!unreadable.empty()) Fail(KILN_ERROR_IO, "{}", unreadable.begin()->second);
}

void Directory::RequireSpace(const Layout& layout, FileRange range) const {
  std::map<uint64_t, uint64_t> missing;
  for (uint64_t file = range.first; file < range.end; ++file) {
    if (Bytes(file) < layout.BytesIn(file)) missing[file] = layout.BytesIn(file) - Bytes(file);
  }
  RequireSpace(missing);
}

void Directory::RequireSpace(const std::map<uint64_t, uint64_t>& bytes_by_file) const {
  struct Need {
    Path path;
    uint64_t bytes = 0;
  };
  std::map<uint64_t, Need> by_file_system;
  const uint64_t own_file_system = FileSystemId(place.path());
  for (const auto& [file, bytes] : bytes_by_file) {
    const bool linked = IsLink(FilePath(file));
    const Path path = linked ? LinkTarget(FilePath(file)).path() : place.path();
    Need& need = by_file_system[linked ? FileSystemId(path) : own_file_system];
    need = {path, need.bytes + bytes};
  }
  for (const auto& [id, need] : by_file_system) {
    if (const uint64_t free = FreeSpace(need.path); free < need.bytes) {
      Fail(KILN_ERROR_IO, "not enough free space for {}: {} more is needed and {} is free",
           QuotePath(need.path), ByteSize(need.bytes), ByteSize(free));
    }
  }
}

bool HasOtherName(const Place& file) {
  const std::optional<FileFacts> facts = Examine(file);
  return IsLink(file) || (facts && facts->names > 1);
}

std::string DescribeBrokenLink(const Path& target) {
  return fmt::format("a link to {}, which does not exist. Is that drive mounted?",
                     QuotePath(target));
}

void RequireLinkTarget(const Place& file) {
  if (const std::optional<Path> target = MissingTarget(file)) {
    Fail(KILN_ERROR_IO,
         "{} is {} Nothing is written there unless you ask for it (--create-link-targets, or "
         "KILN_POSTDATA_CREATE_LINK_TARGETS)",
         QuotePath(file), DescribeBrokenLink(*target));
  }
}

std::optional<Place> OpenIfPresent(const Path& directory) {
  if (std::optional<Place> opened = Place(directory).OpenAsDirectory()) return opened;
  std::error_code unknown;
  for (Path level = directory;
       level.has_relative_path() && !std::filesystem::exists(level, unknown);
       level = level.parent_path()) {
    if (const std::optional<Path> target = MissingTarget(level)) {
      Fail(KILN_ERROR_IO, "{} is {}", QuotePath(level), DescribeBrokenLink(*target));
    }
  }
  return std::nullopt;
}

std::vector<uint64_t> ListDataFiles(const Place& directory) {
  std::vector<uint64_t> files;
  for (const Path& name : ListNames(directory)) {
    if (const auto file = FileNumber(ToText(name))) files.push_back(*file);
  }
  std::ranges::sort(files);
  return files;
}

std::vector<Label> ReadLabels(const File& file, uint64_t first, uint64_t count) {
  std::vector<Label> labels(count);
  file.Read(first * kLabelBytes, {reinterpret_cast<uint8_t*>(labels.data()), count * kLabelBytes});
  return labels;
}

}  // namespace kiln::impl::postdata
