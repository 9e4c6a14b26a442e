#include "runtime/markers.hpp"

#include "core/error.hpp"
#include "core/os/system.hpp"

namespace kiln {
namespace {

// On FreeBSD a process's own locks do not exclude it, so it knows its markers by name.
std::string ProcessSuffix() {
  static const uint64_t process = RandomSeed();
  return fmt::format("-{:016x}", process);
}

std::optional<std::string> TextIfAbandoned(const Place& place) {
  File file(place, File::Mode::kReadOwn);
  // The owner writes only once it holds the lock, and removes the file before it lets go.
  std::string text(std::min<uint64_t>(file.size(), 4096), '\0');
  if (text.empty() || !file.TryLock(0, File::Lock::kShared)) return std::nullopt;
  file.Read(0, {reinterpret_cast<uint8_t*>(text.data()), text.size()});
  return file.IsStillAtPath() ? std::optional(text) : std::nullopt;
}

}  // namespace

Marker::Marker(const std::optional<Place>& directory, const std::string& prefix,
               const std::string& text) {
  if (!directory) return;
  place_ = *directory / fmt::format("{}-{:016x}{}", prefix, RandomSeed(), ProcessSuffix());
  try {
    file_ = std::make_unique<File>(*place_, File::Mode::kCreatePrivate);
    if (file_->TryLock(0, File::Lock::kExclusive)) file_->Write(0, AsBytes(text));
  } catch (const Failure&) {
    // The work matters more than its marker. An empty file is ignored, and removed below.
    return;
  }
}

Marker::~Marker() {
  if (place_) RemoveIfPossible(*place_);
}

void CollectAbandonedMarkers(const Place& directory, const std::string& prefix,
                             const std::function<void(const std::string& text)>& note) {
  for (const Path& path : SortedEntries(directory.path())) {
    const std::string name = ToText(path.filename());
    if (!name.starts_with(prefix) || name.ends_with(ProcessSuffix())) continue;
    try {
      const std::optional<std::string> text = TextIfAbandoned(directory / path.filename());
      if (!text) continue;
      note(*text);
      Remove(directory / path.filename());
    } catch (const Failure&) {
      continue;  // Its owner has just finished, or it is another user's.
    }
  }
}

}  // namespace kiln
