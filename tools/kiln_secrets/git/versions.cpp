#include "kiln_secrets/git/versions.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "secrets/filter/allowlists.hpp"

namespace kiln::impl::tools {

using secrets::Origin;

const std::optional<std::string>& Versions::TreatmentOf(const Origin& origin) {
  const secrets::Config& config = search_.config();
  const bool is_named = origin.commit && named_commits_.contains(origin.commit->hash);
  const std::string commit = is_named ? origin.commit->hash : "";
  const auto [entry, is_new] = treatments_.try_emplace(commit + ":" + origin.path);
  if (!is_new || opener_.Skips(origin)) return entry->second;
  if (own_.Has(repository_.top() + "/" + origin.path)) {
    ++search_.tally().gaps[secrets::Gap::kOwnFile];
  } else {
    entry->second = commit + secrets::TreatmentOf(origin.path, config);
  }
  return entry->second;
}

Versions::Version& Versions::Add(Origin origin) {
  origin.index = all_.size();
  return all_.emplace_back(Version{.origin = std::move(origin)});
}

Versions::Version* Versions::Find(const std::string& key, const Side& side, const Origin& origin) {
  Version*& version = by_key_[key];
  if (version == nullptr) {
    version = &Add(origin);
    version->blob = side.blob;
    new_.push_back(version);
  }
  return version;
}

const Versions::Version* Versions::Of(const Side& side,
                                      const std::shared_ptr<const secrets::Commit>& commit) {
  const Origin origin{.path = side.path, .commit = commit};
  const std::optional<std::string>& treatment = TreatmentOf(origin);
  if (!treatment) return nullptr;
  const std::string key = side.blob + " " + *treatment;
  const Version* const shared = side.blob.empty() ? nullptr : Find(key, side, origin);
  // A regex may span an archive's name and a member's, so no two such names are alike.
  if (shared != nullptr && (!shared->is_archive || shared->origin.path == side.path)) return shared;
  return Find(key + " " + side.path, side, origin);
}

const Versions::Version& Versions::OfMessage(const std::shared_ptr<const secrets::Commit>& commit) {
  const Version& version = Add({.commit = commit});
  search_.Add(version.origin, commit->message);
  return version;
}

// git prints "id blob size", the bytes and a newline, or else "id missing".
void Versions::ScanBlob(Version& version, Fields& fields) {
  const std::string header = fields.Take('\n');
  const std::string start = version.blob + " blob ";
  if (!header.starts_with(start)) {
    search_.tally().errors.push_back(
        {.origin = version.origin,
         .reason = "git cannot read it; a partial clone must first fetch all of its blobs"});
    return;
  }
  uint64_t left = std::stoull(header.substr(start.size()));
  const auto read = [&](std::span<char> to) -> size_t {
    if (left == 0) return 0;
    const size_t got = fields.Read(to.first(std::min<uint64_t>(to.size(), left)));
    left -= got;
    return got;
  };
  version.is_archive = opener_.Add({.origin = version.origin, .read = read, .size = left});
  for (std::vector<char> unwanted(left != 0 ? 64 * kKiB : 0); read(unwanted) != 0;) search_.Tick();
  fields.Take('\n');
}

bool Versions::ScanNew() {
  std::vector<Version*> versions = std::exchange(new_, {});
  const bool has_any = !versions.empty();
  // git stores a file's versions as changes to each other, and so unpacks them fastest together.
  std::ranges::stable_sort(versions, {}, [](const Version* version) -> const std::string& {
    return version->origin.path;
  });
  std::string blobs;
  for (const Version* const version : versions) {
    if (version->blob.empty()) {
      const std::string file = repository_.top() + "/" + version->origin.path;
      opener_.AddFile(version->origin, file, /*is_named=*/false);
    } else {
      blobs += version->blob + "\n";
    }
  }
  if (!blobs.empty()) {
    repository_.Run({"cat-file", "--batch", "--buffer"}, blobs, [&](Fields& fields) {
      for (Version* const version : versions) {
        if (!version->blob.empty() && !fields.AtEnd()) ScanBlob(*version, fields);
      }
    });
  }
  search_.Finish();
  return has_any;
}

}  // namespace kiln::impl::tools
