#include "postdata/commands/task.hpp"

#include <algorithm>

#include "post/arguments.hpp"

namespace kiln::impl::postdata {
namespace {

std::optional<Id> OptionalId(const uint8_t* bytes) {
  if (bytes == nullptr) return std::nullopt;
  Id id{};
  std::copy_n(bytes, id.size(), id.begin());
  return id;
}

}  // namespace

Path CheckedPath(const char* text, const char* name) {
  if (Required(text, name) == '\0') {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is empty; it must name a directory", name);
  }
  return ToPath(text);
}

Task::Task(const kiln_postdata_options* theirs, uint32_t allowed_flags)
    : options(ReadStruct(theirs, "options")),
      path(CheckedPath(options.directory, "directory")),
      requested{.node_id = OptionalId(options.node_id),
                .commitment_atx_id = OptionalId(options.commitment_atx_id),
                .layout = {options.units, options.labels_per_unit, options.max_file_size},
                .n = options.scrypt_n != 0 ? post::CheckedN(options.scrypt_n) : 0} {
  if (Has(~allowed_flags)) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "flags is {}; this call allows the bits of {}", options.flags,
         allowed_flags);
  }
}

void Task::Lock(uint64_t team) {
  writer = Writer::IfPresent(path, {team, Has(KILN_POSTDATA_CREATE_LINK_TARGETS)}, pool.control());
  directory = Directory(writer ? writer->place() : path);
}

void Task::Create(uint64_t team) {
  CreateDirectories(path);
  Lock(team);
  if (!writer) Fail(KILN_ERROR_IO, "{} was removed as soon as it was made", QuotePath(path));
  if (writer->lock().leads() && (directory.metadata || !ListDataFiles(directory.place).empty())) {
    Fail(KILN_ERROR_BUSY, "another job has just created {}; run again", QuotePath(path));
  }
}

void Task::Settle(const Parameters& settled) {
  parameters = settled;
  const uint64_t files = layout().files();
  const uint64_t first = options.first_file;
  if (first >= files || options.file_count > files - first) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "the file range reaches file {}; the files are 0 to {}",
         first + std::max<uint64_t>(options.file_count, 1) - 1, files - 1);
  }
  range = {first, options.file_count != 0 ? first + options.file_count : files};
}

void Task::RequireLinkTargets(FileRange files) const {
  if (Has(KILN_POSTDATA_CREATE_LINK_TARGETS)) return;
  for (const auto& [name, target] : directory.broken_links) {
    const std::optional<uint64_t> file = FileNumber(name);
    const bool is_needed = file ? files.Contains(*file) : name == kMetadataName;
    if (is_needed) RequireLinkTarget(directory.place / name);
  }
}

void Task::NoteBrokenLinks(const Directory& examined) const {
  // A drive may hold thousands of files, so each folder gets a few lines.
  constexpr uint64_t kNamedPerFolder = 4;
  std::map<Path, uint64_t> links_into;
  for (const auto& [name, target] : examined.broken_links) {
    if (++links_into[target.parent_path()] > kNamedPerFolder) continue;
    listener.Notice("{} is missing: {}", name, DescribeBrokenLink(target));
  }
  for (const auto& [folder, links] : links_into) {
    if (links <= kNamedPerFolder) continue;
    listener.Notice("{} links in all lead to missing files in {}", links, QuotePath(folder));
  }
}

void Task::NoteRangeBeyondPart() const {
  const std::optional<FileRange> part = directory.part();
  if (!part || part->Contains(range)) return;
  listener.Notice(
      "this directory was made as a part, with {0}, but this run covers {1}. For the part alone, "
      "give --from-file {2} --to-file {3}, or first_file {2} and file_count {4} to the library",
      part->Describe(), range.Describe(), part->first, part->end - 1, part->end - part->first);
}

void Task::AnnounceStart() const {
  if (options.starting == nullptr) return;
  auto outline = Sized<kiln_postdata_outline>();
  outline.node_id = needs_key ? nullptr : parameters.node_id.data();
  outline.commitment_atx_id = parameters.commitment_atx_id.data();
  outline.units = layout().units;
  outline.total_files = layout().files();
  outline.first_file = range.first;
  outline.file_count = range.end - range.first;
  outline.labels = layout().FirstLabel(range.end - 1) + layout().LabelsIn(range.end - 1) -
                   layout().FirstLabel(range.first);
  outline.stored_labels = directory.StoredLabels(layout(), range);
  options.starting(options.user_data, &outline);
}

}  // namespace kiln::impl::postdata
