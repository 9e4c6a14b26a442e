// The two ways in which a process outlives its drivers.
#pragma once

namespace kiln::impl {

// A fork leaves a driver's threads behind, so in the child its calls would wait for ever.
void NoteDriversLoading();
bool WereDriversLeftInParent();

// A driver's compiler is destroyed during exit, before the atexit handlers and static objects that
// are older than it. Parts of it come into being at their first use, so call this after each.
void WatchForExit();
bool AreCompilersGone();

}  // namespace kiln::impl
