// The operating system, apart from files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "core/os/place.hpp"

namespace kiln::impl {

// Returns "" if the variable is not set.
std::string Environment(const char* name);

// Returns an empty path if the user has no cache folder.
std::filesystem::path UserCacheDirectory();

// Counts the processors that this process may run on.
unsigned ProcessorCount();

// Counts the 32-bit lanes in the widest vector that this processor has.
unsigned ProcessorVectorWidth();
// Counts the cycles before the result of a vector addition can be used.
unsigned ProcessorVectorLatency();

uint64_t PhysicalMemory();

uint64_t RandomSeed();

// Sleeps accurately even for a fraction of a millisecond.
void Nap(double seconds);

// From now on, closing the library that calls this does not unload it. Drivers' threads outlive
// every handle, and call back into it.
void StayLoaded();

// Returns a string that belongs to the calling thread, and is still there during exit.
std::string& ThreadText() noexcept;

// If standard input, output or error is closed, the next file to be opened takes its number, and a
// warning would land in that file. This fills the gaps with descriptors that still refuse all use.
void ReserveStandardStreams();

// Has `before` called ahead of each fork, and `in_child` in the new process.
void OnFork(void (*before)(), void (*in_child)());

// Returns whether a loaded library has this text in its file's name. macOS and Windows say no.
bool HasLoadedLibrary(std::string_view part_of_name);

// Zeroed memory, on huge pages where the system grants them.
class Pages {
 public:
  explicit Pages(size_t size);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  static bool MayBeHuge();

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  std::span<std::byte> mapping_;
  std::byte* data_;
};

// A library loaded at run time. It is never unloaded, since drivers leave threads behind.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& name);

  [[nodiscard]] bool loaded() const { return handle_ != nullptr; }
  [[nodiscard]] const std::string& error() const { return error_; }
  [[nodiscard]] void* Symbol(const char* name) const;

 private:
  void* handle_;
  std::string error_;
};

// Returns the function of this name that the calling library's own one hides, or null.
void* HiddenSymbol(const char* name);

// No OpenCL function may be called if this returns false.
bool HasOpenClLoader();

const char* OpenClLoaderName();
const char* CudaDriverName();

// What the system lets this process do, as far as a driver's compiler depends on it.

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

// Drivers built on LLVM install signal handlers when they load or compile, and some of those
// swallow the signal. The destructor puts back the program's handlers that were replaced.
class KeptSignalHandlers {
 public:
  KeptSignalHandlers();
  KeptSignalHandlers(const KeptSignalHandlers&) = delete;
  KeptSignalHandlers& operator=(const KeptSignalHandlers&) = delete;
  ~KeptSignalHandlers();

 private:
  struct Handlers;
  std::unique_ptr<Handlers> handlers_;
};

// While it lives, the C library takes this thread's multibyte text for UTF-8, whatever the
// program's locale. On Windows it does nothing.
class Utf8Locale {
 public:
  Utf8Locale() : previous_(Switch(nullptr)) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { Switch(previous_); }

 private:
  // Returns the locale that it replaces. Null stands for the one with UTF-8.
  static void* Switch(void* locale);

  void* previous_;
};

// Keeps the machine from going to sleep while it lives. Only Windows offers this without a further
// library. Destroy it on the thread that made it.
class StayAwake {
 public:
  StayAwake() { Set(true); }
  StayAwake(const StayAwake&) = delete;
  StayAwake& operator=(const StayAwake&) = delete;
  ~StayAwake() { Set(false); }

 private:
  static void Set(bool is_needed);
};

}  // namespace kiln::impl
