#include "runtime/programs/crash_guard.hpp"

#include <algorithm>
#include <chrono>

#include "core/os/system.hpp"
#include "runtime/devices/drivers.hpp"

namespace kiln::impl {
namespace {

constexpr uint64_t kDeathsToAvoid = 2;
constexpr std::chrono::days kMarkerLifetime(1);
constexpr std::string_view kMarkerKind = "compiling";

// On FreeBSD a process's own locks do not exclude it, so it knows its markers by name.
std::string ProcessSuffix() {
  static const uint64_t process = RandomSeed();
  return fmt::format("-{:016x}", process);
}

// What the markers of dead processes say about one program.
struct Deaths {
  void Forget() {
    std::ranges::for_each(markers, RemoveIfPossible);
    *this = {};
  }

  std::vector<Place> markers;
  uint64_t in_a_row = 0;
};

// A marker has a byte for each death in a row that its own would make. So processes that are killed
// together count as one death.
Deaths FindDeaths(const Place& folder, const std::string& prefix) {
  Deaths deaths;
  for (const Path& path : SortedEntries(folder.path())) {
    const std::string name = ToText(path.filename());
    if (!name.starts_with(prefix) || name.ends_with(ProcessSuffix())) continue;
    try {
      const Place place = folder / path.filename();
      File marker(place, File::Mode::kReadOwn);
      // The owner writes only once it holds the lock, and removes the file before it lets go.
      if (marker.size() == 0 || !marker.TryLock(0, File::Lock::kShared)) continue;
      const auto age = std::filesystem::file_time_type::clock::now() - last_write_time(path);
      deaths.markers.push_back(place);
      if (abs(age) < kMarkerLifetime) deaths.in_a_row = std::max(deaths.in_a_row, marker.size());
    } catch (const std::runtime_error&) {
      continue;  // Its owner has just finished, or it is another user's.
    }
  }
  return deaths;
}

}  // namespace

// Where the file cannot be written, the check goes ahead without a marker.
class CrashGuard::Marker {
 public:
  Marker(CrashGuard& guard, const Place& place, uint64_t deaths_in_a_row) : guard_(guard) {
    const std::scoped_lock lock(guard.mutex_);
    place_ = guard.markers_.insert(guard.markers_.end(), place);
    if (guard.is_excused_) return;
    try {
      file_.emplace(place, File::Mode::kCreatePrivate);
      if (!file_->TryLock(0, File::Lock::kExclusive)) return;
      file_->Write(0, AsBytes(std::string(deaths_in_a_row, '\n')));
    } catch (const Failure&) {
      return;
    }
  }
  Marker(const Marker&) = delete;
  Marker& operator=(const Marker&) = delete;
  ~Marker() {
    const std::scoped_lock lock(guard_.mutex_);
    RemoveIfPossible(*place_);
    guard_.markers_.erase(place_);
  }

 private:
  CrashGuard& guard_;
  std::list<Place>::iterator place_;
  std::optional<File> file_;
};

void CrashGuard::Run(const ProgramSpec& program, const std::function<void()>& first_check) {
  RequireEnvironment(provider_);
  const std::string title = ProgramTitle(program.family, program.variant);
  const std::string prefix = cache_.EntryName(kMarkerKind, {program.source, program.options});
  const std::optional<Place> folder = cache_.OpenForWriting();
  Deaths deaths = folder ? FindDeaths(*folder, prefix) : Deaths();
  if (const auto damage = deaths.in_a_row != 0 ? MendDriversCache(provider_) : std::nullopt) {
    log_(KILN_LOG_WARNING, "an earlier run crashed, since {}", *damage);
    deaths.Forget();  // The compiler is not to blame.
  }
  if (deaths.in_a_row >= kDeathsToAvoid) {
    Fail(KILN_ERROR_DRIVER_CRASH,
         "{} crashes while compiling {}, or was killed twice while it did; Kiln avoids that "
         "program for a day, or until its cache {} is deleted{}",
         DriverTitle(provider_), title, QuotePath(cache_.directory()),
         OtherCauseOfFailure(provider_));
  }
  if (deaths.in_a_row != 0) {
    log_(KILN_LOG_WARNING, "an earlier run crashed or was killed while {} was compiling {}",
         DriverTitle(provider_), title);
  }

  std::optional<Marker> marker;
  if (folder) {
    const std::string name = fmt::format("{}-{:016x}{}", prefix, RandomSeed(), ProcessSuffix());
    marker.emplace(*this, *folder / name, deaths.in_a_row + 1);
  }
  // The new marker carries the count from here. If the process lives, the run of deaths has ended.
  deaths.Forget();
  const KeptSignalHandlers handlers;
  try {
    first_check();
  } catch (...) {
    WatchForExit();
    throw;
  }
  WatchForExit();
}

void CrashGuard::SetExcused(bool is_excused) {
  const std::scoped_lock lock(mutex_);
  is_excused_ = is_excused;
  if (is_excused) std::ranges::for_each(markers_, RemoveIfPossible);
}

}  // namespace kiln::impl
