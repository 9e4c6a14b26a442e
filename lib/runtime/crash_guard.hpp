#pragma once

#include <functional>
#include <string>

#include "runtime/cache.hpp"
#include "runtime/program.hpp"

namespace kiln {

// Keeps a driver whose compiler kills the process from doing so twice.
//
// A marker in the cache shows that a run ended during a program's first check, but not whether it
// crashed or was killed. So from then on, each program is tried in another process first: after a
// kill it passes and nothing is lost, and after a crash it is avoided.
class CrashGuard {
 public:
  CrashGuard(const Provider& provider, const Cache& cache, const Logger& log)
      : provider_(provider), cache_(cache), log_(log) {}

  // For kiln-trial, which is there to take the risk.
  void BecomeTrial() { is_trial_ = true; }

  // `first_check` builds the program, launches each kernel and waits, since some drivers finish
  // compiling only at a launch. `recipe` lets kiln-trial do the same.
  // Throws an Obstacle, or KILN_ERROR_DRIVER_CRASH, rather than call it if that is not safe.
  void Run(const ProgramSpec& program, const std::string& recipe,
           const std::function<void()>& first_check) const;

 private:
  enum class Standing : uint8_t;

  void NoteDeaths() const;
  void Admit(const ProgramSpec& program, const std::string& id, const std::string& recipe) const;
  [[nodiscard]] bool HasSeenDeath() const;
  [[nodiscard]] Standing StandingOf(const std::string& id) const;
  void Record(const std::string& id, Standing standing) const;
  [[nodiscard]] std::string MarkerPrefix() const;

  const Provider& provider_;
  const Cache& cache_;
  const Logger& log_;
  bool is_trial_ = false;
};

}  // namespace kiln
