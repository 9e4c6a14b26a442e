#include "runtime/crash_guard.hpp"

#include <ctime>
#include <sstream>

#include "core/os/signals.hpp"
#include "core/text.hpp"
#include "runtime/driver_life.hpp"
#include "runtime/drivers.hpp"
#include "runtime/fallback.hpp"
#include "runtime/markers.hpp"
#include "runtime/trial.hpp"

namespace kiln {

// What is known of one program on one driver. After a day, a suspect or avoided one counts as
// untried: the cause may have passed, and it will go through a trial first.
enum class CrashGuard::Standing : uint8_t {
  kUntried,
  kSuspect,  // A run ended while it was compiled.
  kCleared,  // It has survived a trial.
  kSound,    // It has then survived in a real run too.
  kAvoided,  // It crashed a trial, or the run that followed one.
};

void CrashGuard::Run(const ProgramSpec& program, const std::string& recipe,
                     const std::function<void()>& first_check) const {
  const std::string id = cache_.EntryName("program", {program.source, program.options});
  if (!is_trial_) {
    NoteDeaths();
    Admit(program, id, recipe);
  }
  const auto survived = [&] {
    WatchForExit();
    if (is_trial_) {
      Record(id, Standing::kCleared);
    } else if (StandingOf(id) == Standing::kCleared) {
      Record(id, Standing::kSound);
    }
  };
  try {
    const Marker marker(is_trial_ ? std::nullopt : cache_.OpenForWriting(), MarkerPrefix(),
                        id + " " + program.title());
    const KeptSignalHandlers handlers;
    first_check();
  } catch (const Failure& failure) {
    if (MayBeTheProgram(failure)) survived();
    throw;
  }
  survived();
}

void CrashGuard::NoteDeaths() const {
  const std::optional<Place> folder = cache_.Open();
  if (!folder) return;
  std::optional<std::string> damage;
  CollectAbandonedMarkers(*folder, MarkerPrefix(), [&](const std::string& text) {
    if (!damage) damage = MendDriversCache(provider_);
    if (damage) return;  // The compiler is not to blame.
    const size_t space = text.find(' ');
    const std::string id = text.substr(0, space);
    // A driver may crash only beside what the client has loaded, which no trial shows.
    const Standing before = StandingOf(id);
    const bool is_repeated = before == Standing::kCleared || before == Standing::kAvoided;
    Record(id, is_repeated ? Standing::kAvoided : Standing::kSuspect);
    cache_.Store("death", {}, " \n");
    log_(KILN_LOG_WARNING, "an earlier run crashed or was killed while {} was compiling {}",
         DriverTitle(provider_), Printable(text.substr(space + 1)));
  });
  if (damage) log_(KILN_LOG_WARNING, "an earlier run crashed, since {}", *damage);
}

void CrashGuard::Admit(const ProgramSpec& program, const std::string& id,
                       const std::string& recipe) const {
  const auto run_trial = [&] {
    log_(KILN_LOG_INFO, "trying {} in another process", program.title());
    const TrialResult result = RunTrial(provider_, cache_, program.family, recipe);
    if (result == TrialResult::kOutOfMemory) {
      Fail(KILN_ERROR_OUT_OF_MEMORY, "a trial of {} ran out of memory", program.title());
    }
    return result;
  };
  if (const std::optional<Obstacle> obstacle = LikelyObstacle(provider_)) {
    if (run_trial() != TrialResult::kPassed) throw Obstacle(*obstacle);
    return;
  }

  Standing standing = StandingOf(id);
  if (standing == Standing::kSuspect || (standing == Standing::kUntried && HasSeenDeath())) {
    const TrialResult result = run_trial();
    if (result == TrialResult::kPassed || result == TrialResult::kFailed) return;
    if (result == TrialResult::kCrashed) Record(id, Standing::kAvoided);
    // A trial that survives records that itself, in case its exit status goes astray.
    standing = result == TrialResult::kCrashed ? Standing::kAvoided : StandingOf(id);
  }
  if (standing == Standing::kAvoided) {
    Fail(KILN_ERROR_DRIVER_CRASH, "{} crashes while compiling {}{}", DriverTitle(provider_),
         program.title(), OtherCauseOfFailure(provider_));
  }
  if (standing == Standing::kSuspect) {
    Fail(
        KILN_ERROR_DRIVER_CRASH,
        "{} may crash while compiling {}, and kiln-trial could not tell (delete {} to try anyway)",
        DriverTitle(provider_), program.title(),
        QuotePath(cache_.Open().value_or(cache_.directory()) / cache_.EntryName("standing", {id})));
  }
}

bool CrashGuard::HasSeenDeath() const { return cache_.Load("death", {}).has_value(); }

CrashGuard::Standing CrashGuard::StandingOf(const std::string& id) const {
  std::istringstream fields(cache_.Load("standing", {id}).value_or(""));
  int number = 0;
  std::time_t recorded = 0;
  fields >> number >> recorded;
  const auto standing = static_cast<Standing>(number);
  constexpr double kSecondsAvoided = 24 * 60 * 60;
  const bool is_old = std::difftime(std::time(nullptr), recorded) > kSecondsAvoided;
  const bool is_held_back = standing == Standing::kSuspect || standing == Standing::kAvoided;
  return is_held_back && is_old ? Standing::kUntried : standing;
}

void CrashGuard::Record(const std::string& id, Standing standing) const {
  cache_.Store("standing", {id},
               fmt::format(" {} {}\n", static_cast<int>(standing), std::time(nullptr)));
}

std::string CrashGuard::MarkerPrefix() const { return cache_.EntryName("compiling", {}); }

}  // namespace kiln
