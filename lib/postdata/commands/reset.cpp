#include <algorithm>

#include "core/error.hpp"
#include "postdata/commands/commands.hpp"
#include "postdata/commands/task.hpp"

namespace kiln::impl::postdata {
namespace {

// Returns the recorded parameters, or else what the labels must have been made with, if that is
// known.
std::optional<Parameters> InferParameters(const Directory& directory, const Requested& requested,
                                          const std::optional<Id>& node_id) {
  if (directory.metadata) return directory.metadata->parameters;
  if (!node_id || !requested.commitment_atx_id) return std::nullopt;
  uint64_t file_size = requested.layout.max_file_size;
  if (file_size == 0) {
    for (const auto& [file, bytes] : directory.sizes) file_size = std::max(file_size, bytes);
  }
  constexpr uint64_t kEndless = uint64_t{1} << 59;
  const Layout layout{1, kEndless, std::max(file_size, kLabelBytes)};
  return Parameters{*node_id, *requested.commitment_atx_id, layout, requested.n};
}

void RequireIdentity(const Directory& directory, const Requested& requested) {
  std::optional<Id> node_id = requested.node_id;
  if (directory.metadata) node_id = directory.metadata->parameters.node_id;
  for (const char* name : {kKeyName, kOldKeyName}) {
    const std::optional<KeyFile> key = ReadKeyFile(directory.place / name);
    RequireKeyOf(key, node_id);
    if (key) node_id = key->node_id;
  }
  if (!directory.metadata && !directory.broken_links.empty()) {
    Fail(KILN_ERROR_MISMATCH,
         "{} has links to missing files, so nothing tells whose data it is. Nothing was changed",
         QuotePath(directory.place));
  }
  if (const std::optional<Parameters> parameters = InferParameters(directory, requested, node_id)) {
    RequireOwnLabels(directory, *parameters);
  } else if (!directory.sizes.empty()) {
    Fail(KILN_ERROR_MISMATCH,
         "{} has no metadata, so only both ids can tell whose labels it holds. Nothing was changed",
         QuotePath(directory.place));
  }
}

}  // namespace

void Reset(Task& task) {
  task.Lock();
  if (!task.writer) Fail(KILN_ERROR_IO, "{} does not exist", QuotePath(task.path));
  const Directory& directory = task.directory;
  const Requested& requested = task.requested;
  task.NoteBrokenLinks(directory);
  const uint64_t files = directory.metadata ? directory.metadata->parameters.layout.files() : 0;
  const uint64_t count = task.options.file_count;
  if (task.options.first_file != 0 || (count != 0 && count != files)) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "reset deletes all of the data, and takes no range of files. Nothing was changed; to redo "
         "some files, delete them and initialise again");
  }
  for (const auto& [file, reason] : directory.unreadable) {
    const Path name = directory.FilePath(file).path();
    if (std::filesystem::is_directory(std::filesystem::symlink_status(name))) {
      Fail(KILN_ERROR_IO, "{}. Nothing was changed", reason);
    }
  }
  if (directory.metadata)
    RequireAgreement(directory.place, directory.metadata->parameters, requested);
  try {
    if (requested.node_id || requested.commitment_atx_id) RequireIdentity(directory, requested);
  } catch (const Failure& failure) {
    Fail(failure.status(), "{}. To delete whatever is there, reset without ids", failure.what());
  }
  for (const uint64_t file : ListDataFiles(directory.place))
    task.writer->Delete(FileName(file), task.listener);
  if (directory.metadata || directory.broken_links.contains(kMetadataName)) {
    task.writer->Delete(kMetadataName, task.listener);
  }
}

}  // namespace kiln::impl::postdata
