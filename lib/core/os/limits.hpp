// What the system lets this process do, as far as a driver's compiler depends on it.
#pragma once

#include <cstdint>
#include <string>

#include "core/os/file.hpp"

namespace kiln::impl {

bool HasAddressLimit();
// Bytes of addresses that it may still map. kUnlimited without a limit.
uint64_t AddressSpaceLeft();

// Tries it, since threads may run short in many ways: ulimit -u, a control group, or memory.
bool CanStartThreads(uint64_t count);

// The largest file that it may write. kUnlimited without a limit.
uint64_t FileSizeLimit();

// False on a file system that is mounted without the right to run programs.
bool MayRunProgramsFrom(const Path& directory);

// Whether a compiler that calls the system's linker would find one.
bool HasSystemLinker();

}  // namespace kiln::impl
