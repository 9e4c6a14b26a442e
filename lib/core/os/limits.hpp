// What the system lets this process do, as far as a driver's compiler depends on it.
#pragma once

#include <cstdint>
#include <string>

#include "core/os/file.hpp"

namespace kiln::impl {

bool HasAddressLimit();
// Returns how many more bytes the process may map, or kUnlimited.
uint64_t AddressSpaceLeft();

// Really starts the threads, since ulimit -u, a control group or memory may each be the limit.
bool CanStartThreads(uint64_t count);

// Returns the size of the largest file that the process may write, or kUnlimited.
uint64_t FileSizeLimit();

// Returns false if the directory's file system is mounted noexec.
bool MayRunProgramsFrom(const Path& directory);

// Returns whether a compiler that calls the system's linker would find one.
bool HasSystemLinker();

}  // namespace kiln::impl
