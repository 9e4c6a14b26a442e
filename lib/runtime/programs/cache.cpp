#include "runtime/programs/cache.hpp"

#include <sodium/crypto_generichash.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/error.hpp"
#include "core/os/draft.hpp"
#include "core/os/system.hpp"
#include "core/sizes.hpp"
#include "core/text.hpp"

namespace kiln::impl {
namespace {

constexpr size_t kDigestDigits = 40;
constexpr uint64_t kLargestEntry = 256 * kMiB;

std::string Digest(Cache::Key parts) {
  crypto_generichash_state state;
  std::array<uint8_t, kDigestDigits / 2> digest{};
  crypto_generichash_init(&state, nullptr, 0, digest.size());
  for (const std::string_view part : parts) {
    const std::string length = fmt::format("{}:", part.size());
    crypto_generichash_update(&state, AsBytes(length).data(), length.size());
    crypto_generichash_update(&state, AsBytes(part).data(), part.size());
  }
  crypto_generichash_final(&state, digest.data(), digest.size());
  return Hex(digest);
}

}  // namespace

Path DefaultCacheDirectory() {
  if (std::string named = Environment("KILN_CACHE_DIR"); !named.empty()) return ToPath(named);
  const Path user_cache = UserCacheDirectory();
  return user_cache.empty() ? user_cache : user_cache / "kiln";
}

Cache::Cache(Path directory, const Provider& provider, const Logger& log)
    : directory_(std::move(directory)),
      device_(Digest({provider.platform, provider.vendor, provider.name, provider.driver,
                      std::to_string(provider.compute_units)})),
      log_(log) {}

std::string Cache::EntryName(std::string_view kind, Key key) const {
  return fmt::format("{}-{}", kind, Digest({device_, Digest(key)}));
}

std::optional<Place> Cache::Open() const { return OpenFolder(false); }
std::optional<Place> Cache::OpenForWriting() const { return OpenFolder(true); }

std::optional<Place> Cache::OpenFolder(bool creates) const {
  if (directory_.empty()) return std::nullopt;
  try {
    // The user's own link may put the cache on another disk. A closing slash would hide a link.
    if (IsAnotherUsersLink((directory_ / "").parent_path())) {
      Fail(KILN_ERROR_IO, "{} is another user's link", QuotePath(directory_));
    }
    if (creates) CreateDirectories(directory_);
    std::optional<Place> folder = Place(directory_).OpenAsDirectory();
    if (!folder || WritersOf(*folder) == Writers::kUs) return folder;
    if (WritersOf(*folder) == Writers::kMany) {
      const Place own = *folder / fmt::format("user-{}", OwnPrivateFiles().user);
      if (creates) CreateOwnDirectory(own);
      folder = own.OpenAsDirectory(Place::Links::kRefuse);
      if (!folder || WritersOf(*folder) == Writers::kUs) return folder;
    }
    log_(KILN_LOG_INFO, "cache not used: another user can write to {}", QuotePath(*folder));
  } catch (const std::exception& error) {
    log_(KILN_LOG_INFO, "cache not used: {}", error.what());
  }
  return std::nullopt;
}

// An entry starts with a digest of its name and value, since drivers crash on damaged binaries.
std::optional<std::string> Cache::Load(std::string_view kind, Key key) const {
  const std::optional<Place> folder = Open();
  if (!folder) return std::nullopt;
  const std::string name = EntryName(kind, key);
  try {
    std::optional<std::string> entry =
        ReadSmallFile(*folder / name, kLargestEntry, File::Mode::kReadOwn);
    if (!entry) return std::nullopt;
    const std::string digest = entry->substr(0, kDigestDigits);
    entry->erase(0, kDigestDigits);
    if (digest == Digest({name, *entry})) return entry;
    log_(KILN_LOG_INFO, "ignoring the damaged cache entry {}", QuotePath(*folder / name));
  } catch (const std::exception& error) {
    log_(KILN_LOG_INFO, "cache not read: {}", error.what());
  }
  return std::nullopt;
}

void Cache::Store(std::string_view kind, Key key, std::string_view value) const {
  const std::optional<Place> folder = OpenForWriting();
  if (!folder || kDigestDigits + value.size() > kLargestEntry) return;
  const std::string name = EntryName(kind, key);
  try {
    ReplaceSmallFile(*folder / name, Digest({name, value}).append(value));
  } catch (const std::exception& error) {
    log_(KILN_LOG_INFO, "cache not written: {}", error.what());
  }
}

void Cache::KeepNewest(std::string_view kind, size_t count) const {
  namespace fs = std::filesystem;
  const std::optional<Place> folder = Open();
  if (!folder) return;
  const std::string prefix = fmt::format("{}-", kind);
  try {
    std::vector<std::pair<fs::file_time_type, Path>> entries;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder->path())) {
      // The folder may be one where the user keeps files too.
      const std::string name = ToText(entry.path().filename());
      const bool is_ours =
          name.starts_with(prefix) && name.size() == prefix.size() + kDigestDigits &&
          name.find_first_not_of("0123456789abcdef", prefix.size()) == std::string::npos;
      if (is_ours && !entry.is_symlink())
        entries.emplace_back(entry.last_write_time(), entry.path());
    }
    std::ranges::sort(entries, std::greater());
    for (size_t i = count; i < entries.size(); ++i) Remove(*folder / entries[i].second.filename());
  } catch (const std::exception& error) {
    log_(KILN_LOG_INFO, "cache not trimmed: {}", error.what());
  }
}

}  // namespace kiln::impl
