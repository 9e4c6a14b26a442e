// Everything that Kiln assumes about particular OpenCL drivers. None of it chooses kernel code.
#pragma once

#include <optional>
#include <string>

#include "core/error.hpp"
#include "core/os/file.hpp"
#include "runtime/devices/provider.hpp"

namespace kiln::impl {

// Something that a driver lacks on this machine, which no other program or plan gets around.
class EnvironmentError : public Failure {
  using Failure::Failure;
};

inline bool IsEnvironmentError(const Failure& failure) {
  return dynamic_cast<const EnvironmentError*>(&failure) != nullptr;
}

// The .icd files that the loader reads.
std::vector<Path> RegisteredDrivers();

std::string DriverTitle(const Provider& provider);

// After a crash or a failed build: removes what is plainly damaged in the driver's own cache, and
// says so. Empty if nothing was.
std::optional<std::string> MendDriversCache(const Provider& provider);
// A remark to append to a message that blames the driver's compiler. It may be empty.
std::string OtherCauseOfFailure(const Provider& provider);

// Among the drivers of one device, one of a greater rank is likely to be faster.
int ExpectedRank(const Provider& provider);

// Throws an EnvironmentError if the provider's driver lacks something, and would abort in a
// compile.
void RequireEnvironment(const Provider& provider);

// Whether a second build from source is quick, so that Kiln need not keep the program's binary. It
// still takes some 50 ms longer than loading one.
bool CachesItsOwnKernels(const Provider& provider);

// Drivers hang or abort when they run out of addresses or threads. These two say what is lacking.
std::optional<Unavailable> NoRoomToLoadDrivers();
enum class Compiles : uint8_t { kFromSource, kFromBinary };
void RequireRoomToCompile(Compiles compiles);

// Why this platform offers no device, and the remedy.
Unavailable ExplainEmptyPlatform(const std::string& platform);
bool IsAboutPocl(const Unavailable& entry);

bool IsPoclLoaded();

}  // namespace kiln::impl
