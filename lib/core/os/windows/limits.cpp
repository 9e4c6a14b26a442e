// Windows has none of these limits, and its drivers bring their own linkers.
#include "core/os/limits.hpp"

#include "core/sizes.hpp"

namespace kiln::impl {

bool HasAddressLimit() { return false; }

uint64_t AddressSpaceLeft() { return kUnlimited; }

bool CanStartThreads(uint64_t /*count*/) { return true; }

uint64_t FileSizeLimit() { return kUnlimited; }

bool MayRunProgramsFrom(const Path& /*directory*/) { return true; }

bool HasSystemLinker() { return true; }

}  // namespace kiln::impl
