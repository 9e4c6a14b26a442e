#include "runtime/cache.hpp"

#include <sodium/crypto_generichash.h>

#include <array>
#include <utility>

#include "core/os/draft.hpp"
#include "core/os/system.hpp"
#include "core/sizes.hpp"
#include "core/text.hpp"

namespace kiln {
namespace {

constexpr size_t kDigestDigits = 40;
constexpr uint64_t kLargestEntry = 256 * kMiB;

std::string Digest(Cache::Key parts) {
  std::string joined;
  for (const std::string_view part : parts) joined += fmt::format("{}:{}", part.size(), part);
  std::array<uint8_t, kDigestDigits / 2> digest{};
  crypto_generichash(digest.data(), digest.size(), AsBytes(joined).data(), joined.size(), nullptr,
                     0);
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

// An entry starts with a digest of its name and value, since drivers crash on damaged binaries.
std::optional<std::string> Cache::Load(std::string_view kind, Key key) const {
  if (directory_.empty()) return std::nullopt;
  const std::string name = EntryName(kind, key);
  try {
    const std::optional<std::string> entry = ReadSmallFile(directory_ / name, kLargestEntry);
    if (!entry) return std::nullopt;
    std::string value = entry->substr(std::min(kDigestDigits, entry->size()));
    if (entry->starts_with(Digest({name, value}))) return value;
    log_(KILN_LOG_INFO, "ignoring the damaged cache entry {}", QuotePath(directory_ / name));
  } catch (const std::exception& error) {
    log_(KILN_LOG_INFO, "cache not read: {}", error.what());
  }
  return std::nullopt;
}

void Cache::Store(std::string_view kind, Key key, std::string_view value) const {
  if (directory_.empty()) return;
  const std::string name = EntryName(kind, key);
  try {
    CreateDirectories(directory_);
    ReplaceSmallFile(directory_ / name, Digest({name, value}).append(value));
  } catch (const std::exception& error) {
    log_(KILN_LOG_INFO, "cache not written: {}", error.what());
  }
}

}  // namespace kiln
