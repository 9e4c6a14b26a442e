// What a search has read, and what it has not.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "secrets/origin.hpp"

namespace kiln::impl::secrets {

// A reason to leave something out that is no error.
enum class Gap : uint8_t {
  kAllowedPath,
  kAllowedCommit,
  kOwnFile,
  kBinaryFile,
  kLink,
  kSpecialFile,
  kLfsFile,
  kSubmodule,
  kShallowHistory,
  kOtherRef,
  kUnmergedFile,
  kLargeFile,
  kArchive,
  kUnknownPacking,
  kDeepEncoding,
};

struct GapWords {
  const char* key;   // For programs.
  const char* noun;  // For people, with an s for several.
  const char* fate;
};

inline GapWords WordsFor(Gap gap) {
  constexpr auto kWords = std::to_array<GapWords>({
      {"allowed_paths", "allowed path", "skipped"},
      {"allowed_commits", "allowed commit", "skipped"},
      {"own_files", "file", "skipped as the config, baseline or report"},
      {"binary_files", "binary file", "skipped"},
      {"links", "link", "skipped"},
      {"special_files", "special file", "skipped"},
      {"lfs_files", "LFS file", "not fetched"},
      {"submodules", "submodule", "skipped"},
      {"shallow_history", "shallow clone", "without its older commits"},
      {"other_refs", "ref", "to no commit skipped"},
      {"unmerged_files", "unmerged file", "skipped"},
      {"size_limit", "file", "past the size limit skipped"},
      {"archive_limits", "archive", "past a limit skipped"},
      {"unknown_compression", "file", "compressed in an unknown way"},
      {"decoding_limit", "text", "encoded past the depth limit"},
  });
  return kWords.at(static_cast<size_t>(gap));
}

// Something that should have been scanned, and could not be.
struct Unread {
  Origin origin;
  std::string reason;
};

struct Tally {
  uint64_t bytes = 0;
  uint64_t files = 0;
  std::map<Gap, uint64_t> gaps;
  std::vector<Unread> errors;
};

}  // namespace kiln::impl::secrets
