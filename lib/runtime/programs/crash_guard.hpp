#pragma once

#include <functional>
#include <list>
#include <mutex>

#include "runtime/programs/cache.hpp"
#include "runtime/programs/program.hpp"

namespace kiln::impl {

// Keeps a driver whose compiler kills the process from doing so in every run.
//
// While a program is first checked, the process holds a locked file in the cache: a marker. If the
// process dies, the system drops the lock and the file stays. One such death may have been a kill.
// After two in a row, the program is avoided for a day. Any thread may use this.
class CrashGuard {
 public:
  CrashGuard(const Provider& provider, const Cache& cache, const Logger& log)
      : provider_(provider), cache_(cache), log_(log) {}

  // `first_check` builds the program, launches each kernel and waits, since some drivers finish
  // compiling only at a launch. Where calling it would not be safe, this throws an EnvironmentError
  // or KILN_ERROR_DRIVER_CRASH.
  void Run(const ProgramSpec& program, const std::function<void()>& first_check);

  // While it is excused, the guard keeps no markers. A user who cancels a compile often ends the
  // process next, and the driver is not to blame for that.
  void SetExcused(bool is_excused);

 private:
  class Marker;

  const Provider& provider_;
  const Cache& cache_;
  const Logger& log_;
  std::mutex mutex_;
  std::list<Place> markers_;
  bool is_excused_ = false;
};

}  // namespace kiln::impl
