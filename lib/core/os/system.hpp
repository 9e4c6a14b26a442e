// The operating system, apart from files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

namespace kiln::impl {

// Empty when unset.
std::string Environment(const char* name);

// Empty when the user has none.
std::filesystem::path UserCacheDirectory();

// Those that this process may run on.
unsigned ProcessorCount();

// 32-bit lanes in the widest vector that this processor has.
unsigned ProcessorVectorWidth();
// Cycles before the result of a vector's addition can be used.
unsigned ProcessorVectorLatency();

uint64_t PhysicalMemory();

uint64_t RandomSeed();

// Sleeps, and is not much late even for a fraction of a millisecond.
void Nap(double seconds);

// From now on, closing the library that calls this does not unload it. Drivers' threads outlive
// every handle, and call back into it.
void StayLoaded();

// A string of the calling thread's own. It is there during exit too.
std::string& ThreadText() noexcept;

// If standard input, output or error is closed, the next file to be opened takes its number, and a
// warning would land in that file. This fills the gaps with descriptors that still refuse all use.
void ReserveStandardStreams();

// Has `before` called ahead of each fork, and `in_child` in the new process.
void OnFork(void (*before)(), void (*in_child)());

// Whether the process has loaded a library with this in its file's name. False on macOS and
// Windows.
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

// The function of this name that the calling library's own one hides. Null if there is none.
void* HiddenSymbol(const char* name);

// Without it, no OpenCL function may be called.
bool HasOpenClLoader();

const char* OpenClLoaderName();
const char* CudaDriverName();

}  // namespace kiln::impl
