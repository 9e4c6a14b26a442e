#include "secrets/read/folders.hpp"

#include <algorithm>

#include "reading/input.hpp"

namespace kiln::impl::secrets {
namespace {

namespace fs = std::filesystem;

Origin OriginOf(const Walker::Entry& entry) {
  if (entry.path == "-") return {};
  Origin origin{.path = CleanPath(entry.path)};
  if (!entry.folder.empty()) {
    const std::string_view within = std::string_view(entry.path).substr(entry.folder.size());
    const size_t size = within.size() - std::min(within.find_first_not_of("/\\"), within.size());
    origin.folder_size = origin.path.size() - std::min(size, origin.path.size());
  }
  return origin;
}

// gitleaks names a finding by the link's target.
Origin ThroughLink(const Origin& link) {
  std::error_code error;
  const Path path = ToPath(link.path);
  const Path target = path.is_absolute() ? fs::canonical(path, error) : fs::proximate(path, error);
  return {.path = error ? link.path : CleanPath(ToText(target)), .link = link.path};
}

}  // namespace

OwnFiles::OwnFiles(const std::vector<std::string>& files) {
  for (const std::string& file : files) {
    if (!file.empty() && file != "-") files_.push_back(ToPath(file));
  }
}

bool OwnFiles::Has(const std::string& file) const {
  return std::ranges::any_of(files_, [&](const Path& own) {
    std::error_code error;
    return file.ends_with(ToText(own.filename())) && fs::equivalent(own, ToPath(file), error);
  });
}

void AddPaths(const std::vector<std::string>& paths, const OwnFiles& own, bool follows_links,
              Opener& opener) {
  Tally& tally = opener.tally();
  Origin origin;  // It is of the last entry that was asked about, which is the one that comes next.
  Walker walker(paths, [&](const Walker::Entry& entry) {
    origin = OriginOf(entry);
    // A list that allows hidden files, such as ^\. does, is not meant to allow the whole scan.
    if (origin.path != "." && opener.Skips(origin)) return false;
    if (!entry.is_odd) return true;
    std::error_code error;
    const bool is_link = IsLink(ToPath(entry.path));
    if (is_link && follows_links && fs::is_regular_file(ToPath(entry.path), error)) return true;
    ++tally.gaps[is_link ? Gap::kLink : Gap::kSpecialFile];
    return false;
  });
  while (const std::optional<Walker::Entry> entry = walker.Next()) {
    if (!entry->error.empty()) {
      tally.errors.push_back({.origin = origin, .reason = entry->error});
    } else if (own.Has(entry->path)) {
      ++tally.gaps[Gap::kOwnFile];
    } else {
      opener.AddFile(entry->is_odd ? ThroughLink(origin) : origin, entry->path,
                     /*is_named=*/entry->folder.empty());
    }
  }
}

}  // namespace kiln::impl::secrets
