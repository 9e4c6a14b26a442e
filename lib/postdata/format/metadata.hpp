// Reading and writing postdata_metadata.json.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/os/file.hpp"
#include "postdata/format/layout.hpp"

namespace kiln::impl::postdata {

inline constexpr const char* kMetadataName = "postdata_metadata.json";

struct Metadata {
  Parameters parameters;
  std::optional<uint64_t> nonce;
  std::optional<Label> nonce_value;
  std::optional<uint64_t> last_position;  // No nonce lies between the data's end and this.
  std::optional<FileRange> part;          // The files that this directory was made for, if not all.
  std::vector<std::pair<std::string, std::string>> unknown;  // Keys with their JSON values.
};

// Returns nothing if the file is absent. A bad field is a KILN_ERROR_DAMAGED that names it.
std::optional<Metadata> LoadMetadata(const Place& directory);

// Returns the text to store in the directory, or nothing if its file has that text already.
std::optional<std::string> ChangedMetadataText(const Place& directory, const Metadata& metadata);

}  // namespace kiln::impl::postdata
