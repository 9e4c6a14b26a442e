#include "runtime/devices/drivers.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <thread>

#include "core/os/system.hpp"
#include "core/shortage.hpp"
#include "core/sizes.hpp"
#include "core/text.hpp"

namespace kiln::impl {
namespace {

constexpr std::string_view kPocl = "Portable Computing Language";
constexpr std::string_view kRusticl = "rusticl";
constexpr std::string_view kClover = "Clover";

// pocl runs the linker as a program, and aborts if it cannot.
constexpr uint64_t kThreadsToCompile = 3;
// The threads to leave for the compiler and for Kiln, beside the driver's own.
constexpr uint64_t kSpareThreads = kThreadsToCompile + 4;

// How many threads pocl starts when it is loaded.
uint64_t PoclThreads() {
  const auto is_pocl = [](const Path& file) {
    return ToText(file.filename()).find("pocl") != std::string::npos;
  };
  if (std::ranges::none_of(RegisteredDrivers(), is_pocl)) return 0;
  const uint64_t chosen = std::strtoul(Environment("POCL_MAX_PTHREAD_COUNT").c_str(), nullptr, 10);
  return chosen != 0 ? chosen : std::thread::hardware_concurrency();
}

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

std::vector<Path> RegisteredDrivers() {
  const std::string chosen = Environment("OCL_ICD_VENDORS");
  std::vector<Path> files = SortedEntries(chosen.empty() ? "/etc/OpenCL/vendors" : ToPath(chosen));
  std::erase_if(files, [](const Path& file) { return file.extension() != ".icd"; });
  return files;
}

std::string DriverTitle(const Provider& provider) {
  return Printable(Trim(fmt::format("the driver {} {}", provider.platform, provider.driver)));
}

std::optional<std::string> MendDriversCache(const Provider& provider) {
  const size_t removed = provider.platform == kPocl ? RemoveDamagedPoclFiles() : 0;
  if (removed == 0) return std::nullopt;
  return fmt::format("pocl's cache folder {} had {} damaged file{}, which pocl will now make anew",
                     QuotePath(PoclCacheDirectory()), removed, removed == 1 ? "" : "s");
}

std::string OtherCauseOfFailure(const Provider& provider) {
  if (provider.platform != kPocl || PoclCacheDirectory().empty()) return "";
  return fmt::format(" (or pocl's cache folder {} is damaged: delete it and Kiln's cache)",
                     QuotePath(PoclCacheDirectory()));
}

int ExpectedRank(const Provider& provider) {
  if (provider.type == KILN_TYPE_CPU) {
    if (!provider.has_native_vectors()) return 0;
    return provider.platform == kPocl ? 2 : 1;
  }
  const bool is_third_party =
      provider.platform == kPocl || provider.platform == kRusticl || provider.platform == kClover;
  return is_third_party ? 0 : 1;
}

void RequireEnvironment(const Provider& provider) {
  if (provider.platform != kPocl) return;
  if (const std::optional<std::string> fault = FaultOfPoclCache()) {
    throw EnvironmentError(KILN_ERROR_IO,
                           fmt::format("{}; mend that, or {}", *fault, kMovePoclCache));
  }
  if (FileSizeLimit() < 8 * kMiB) {
    throw EnvironmentError(
        KILN_ERROR_IO, "pocl cannot write its kernels; raise the limit on file sizes (ulimit -f)");
  }
  if (provider.type == KILN_TYPE_CPU && !HasSystemLinker()) {
    throw EnvironmentError(KILN_ERROR_BUILD,
                           "pocl needs the linker ld, which is not on PATH; install it (Debian: "
                           "binutils), or add its folder to PATH");
  }
}

// To give a binary, pocl compiles every kernel for work-groups of any size. That takes seconds, and
// it then compiles each again at its first launch.
bool CachesItsOwnKernels(const Provider& provider) {
  return provider.platform == kPocl && Environment("POCL_KERNEL_CACHE") != "0";
}

std::optional<Unavailable> NoRoomToLoadDrivers() {
  const uint64_t left = AddressSpaceLeft();
  // A driver's compiler takes most of this. Each thread then reserves a stack and a heap.
  const uint64_t needed = (384 + (80 * PoclThreads())) * kMiB;
  if (left < needed) {
    return {{"OpenCL",
             fmt::format("its drivers need {} of address space, and this process has {} left",
                         ByteSize(needed), ByteSize(left)),
             kRaiseAddressLimit}};
  }
  const uint64_t threads = PoclThreads() + kSpareThreads;
  if (!RegisteredDrivers().empty() && !CanStartThreads(threads)) {
    return {{"OpenCL",
             fmt::format("its drivers need {} threads, which this process cannot start", threads),
             kRaiseThreadLimit}};
  }
  return std::nullopt;
}

void RequireRoomToCompile(Compiles compiles) {
  if (AreCompilersGone()) {
    throw EnvironmentError(
        KILN_ERROR_BUILD,
        "the process is exiting, and the driver's compiler is gone; use a new context, "
        "which works on the host");
  }
  const uint64_t needed = (compiles == Compiles::kFromSource ? 512 : 128) * kMiB;
  const uint64_t left = AddressSpaceLeft();
  if (left < needed) {
    throw EnvironmentError(
        KILN_ERROR_OUT_OF_MEMORY,
        fmt::format(
            "the driver's compiler needs {} of address space, and this process has {} left; {}",
            ByteSize(needed), ByteSize(left), kRaiseAddressLimit));
  }
  if (!CanStartThreads(kThreadsToCompile)) {
    throw EnvironmentError(
        KILN_ERROR_OUT_OF_MEMORY,
        fmt::format("the driver's compiler cannot start its threads and its linker; {}",
                    kRaiseThreadLimit));
  }
}

Unavailable ExplainEmptyPlatform(const std::string& platform) {
  const std::string name = "OpenCL platform " + platform;
  if (platform == kPocl) {
    if (const auto fault = FaultOfPoclCache()) return {name, *fault, kMovePoclCache};
  }
  if (platform == kRusticl && Environment("RUSTICL_ENABLE").empty()) {
    return {name, "it has no devices while RUSTICL_ENABLE is unset",
            "set RUSTICL_ENABLE to radeonsi for an AMD card (from Mesa 23.1), or to iris for an "
            "Intel one"};
  }
  std::string remedy =
      "if you own its hardware, check the kernel driver and your access to the device (Linux: the "
      "groups render and video)";
  if (platform == kRusticl) remedy += "; radeonsi needs Mesa 23.1, which Debian 12 lacks";
  return {name, "it has no devices", remedy};
}

bool IsPoclLoaded() { return HasLoadedLibrary("libpocl"); }

bool IsAboutPocl(const Unavailable& entry) { return entry.name.ends_with(kPocl); }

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
