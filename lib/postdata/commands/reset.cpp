#include "postdata/commands/reset.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "postdata/commands/notices.hpp"
#include "postdata/storage/writer.hpp"

namespace kiln::impl::postdata {
namespace {

void RequireNoRange(const Directory& directory, const RequestedParameters& requested) {
  const uint64_t files = directory.metadata ? directory.metadata->parameters.layout.files() : 0;
  if (requested.first_file == 0 && (requested.file_count == 0 || requested.file_count == files))
    return;
  Fail(KILN_ERROR_INVALID_ARGUMENT,
       "reset deletes all of the data, and takes no range of files. Nothing was changed; to redo "
       "some files, delete them and run init");
}

// What the labels must have been made with, as far as that can be told without metadata.
std::optional<Parameters> InferParameters(const Directory& directory,
                                          const RequestedParameters& requested,
                                          const std::optional<Id>& node_id) {
  if (!node_id || !requested.commitment_atx_id) return std::nullopt;
  uint64_t file_size = requested.layout.max_file_size;
  if (file_size == 0) {
    for (const auto& [file, bytes] : directory.sizes) file_size = std::max(file_size, bytes);
  }
  constexpr uint64_t kEndless = uint64_t{1} << 59;
  const Layout layout{1, kEndless, std::max(file_size, kLabelBytes)};
  return Parameters{*node_id, *requested.commitment_atx_id, layout, requested.n};
}

void RequireIdentity(const Directory& directory, const RequestedParameters& requested) {
  std::optional<Id> node_id = requested.node_id;
  if (directory.metadata) node_id = directory.metadata->parameters.node_id;
  for (const char* name : {kKeyName, kOldKeyName}) {
    const std::optional<KeyFile> key = ReadKeyFile(directory.place / name);
    if (key && node_id) RequireKeyOf(*key, *node_id);
    if (key) node_id = key->node_id;
  }
  if (!directory.metadata && !directory.broken_links.empty()) {
    Fail(KILN_ERROR_MISMATCH,
         "{} has links to missing files, so nothing tells whose data it is. Nothing was changed",
         QuotePath(directory.place));
  }
  const std::optional<Parameters> parameters = directory.metadata
                                                   ? directory.metadata->parameters
                                                   : InferParameters(directory, requested, node_id);
  if (parameters) {
    RequireOwnLabels(directory, *parameters);
  } else if (!directory.sizes.empty()) {
    Fail(KILN_ERROR_MISMATCH,
         "{} has no metadata, so only both ids can tell whose labels it holds. Nothing was changed",
         QuotePath(directory.place));
  }
}

}  // namespace

void Reset(const Path& path, const RequestedParameters& requested, const Listener& listener) {
  const Control control;
  const std::unique_ptr<Writer> writer = Writer::IfPresent(path, {}, control);
  if (!writer) Fail(KILN_ERROR_IO, "{} does not exist", QuotePath(path));
  const Directory directory(writer->place());
  NoteBrokenLinks(directory, listener);
  RequireNoRange(directory, requested);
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
    Fail(failure.status(), "{}. To delete whatever is there, run kiln-post reset without ids",
         failure.what());
  }
  for (const uint64_t file : ListDataFiles(directory.place))
    writer->Delete(FileName(file), listener);
  if (directory.metadata || directory.broken_links.contains(kMetadataName)) {
    writer->Delete(kMetadataName, listener);
  }
}

}  // namespace kiln::impl::postdata
