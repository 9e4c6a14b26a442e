#include "runtime/devices/driver_life.hpp"

#include <atomic>
#include <cstdlib>

#include "core/os/system.hpp"
#include "runtime/devices/drivers.hpp"

namespace kiln::impl {
namespace {

std::atomic<bool> drivers_loaded = false;
std::atomic<bool> drivers_left_in_parent = false;
std::atomic<bool> compilers_gone = false;

[[gnu::constructor]] void WatchForForks() {
  StayLoaded();
  // The program may have loaded a driver by itself.
  const auto before = [] {
    if (!drivers_loaded && IsPoclLoaded()) drivers_loaded = true;
  };
  const auto in_child = [] { drivers_left_in_parent = drivers_loaded.load(); };
  OnFork(before, in_child);
}

}  // namespace

void NoteDriversLoading() { drivers_loaded = true; }

bool WereDriversLeftInParent() { return drivers_left_in_parent; }

// Handlers run in reverse order, so this one runs before the destructors registered so far.
void WatchForExit() {
  // A server may go on making contexts for years, but they use no new part of a compiler.
  constexpr unsigned kMaxHandlers = 256;
  static std::atomic<unsigned> handlers = 0;
  if (handlers >= kMaxHandlers) return;
  ++handlers;
  std::atexit([] { compilers_gone = true; });
}

bool AreCompilersGone() { return compilers_gone; }

}  // namespace kiln::impl
