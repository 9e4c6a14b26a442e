// Everything that Kiln assumes about particular OpenCL drivers. None of it chooses kernel code.
#pragma once

#include <cstddef>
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

// The two ways in which a process outlives its drivers.

// A fork leaves a driver's threads behind, so in the child its calls would wait for ever.
void NoteDriversLoading();
bool WereDriversLeftInParent();

// A driver's compiler is destroyed during exit, before the atexit handlers and static objects that
// are older than it. Parts of it come into being at their first use, so call this after each.
void WatchForExit();
bool AreCompilersGone();

// pocl's own cache, in which it keeps each program as bitcode, and each kernel as a shared library.

inline constexpr const char* kMovePoclCache = "set POCL_CACHE_DIR to another folder";

// The folder that pocl 3.1 to 7.1 choose. It is empty where Kiln does not know.
Path PoclCacheDirectory();

// Why pocl cannot write a kernel there and load it, if it cannot.
std::optional<std::string> FaultOfPoclCache();

// pocl aborts on a file of its own that is empty or cut short, as after a power cut
// (pocl/pocl#534), and makes a missing one anew. This removes such files, and returns how many
// there were.
size_t RemoveDamagedPoclFiles();

}  // namespace kiln::impl
