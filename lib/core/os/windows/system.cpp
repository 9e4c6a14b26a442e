#include "core/os/system.hpp"

#include <algorithm>
#include <new>
#include <thread>

#include "core/error.hpp"
#include "core/os/windows/win32.hpp"
#include "core/sizes.hpp"
#include "core/text.hpp"

namespace kiln::impl {

std::string Environment(const char* name) {
  std::wstring value(win32::kLongestText, L'\0');
  value.resize(
      GetEnvironmentVariableW(win32::Wide(name).c_str(), value.data(), win32::kLongestText));
  return win32::Utf8(value);
}

std::filesystem::path UserCacheDirectory() { return win32::Wide(Environment("LOCALAPPDATA")); }

unsigned ProcessorCount() { return std::max(1U, std::thread::hardware_concurrency()); }

uint64_t PhysicalMemory() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  GlobalMemoryStatusEx(&status);
  return status.ullTotalPhys;
}

void* Utf8Locale::Switch(void* locale) { return locale; }

void StayAwake::Set(bool is_needed) {
  SetThreadExecutionState(ES_CONTINUOUS | (is_needed ? ES_SYSTEM_REQUIRED : 0));
}

// Sleep() would round up to the scheduler's tick of 15.6 ms.
void Nap(double seconds) {
  constexpr DWORD kHighResolution = 2;  // Windows 10 has this flag since version 1803.
  const win32::Handle timer(
      CreateWaitableTimerExW(nullptr, nullptr, kHighResolution, TIMER_ALL_ACCESS));
  LARGE_INTEGER due{};
  due.QuadPart = -static_cast<LONGLONG>(seconds * 1e7);  // A negative time counts from now.
  if (timer && SetWaitableTimer(timer.get(), &due, 0, nullptr, nullptr, FALSE) != 0) {
    WaitForSingleObject(timer.get(), INFINITE);
  } else {
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  }
}

void StayLoaded() {
  HMODULE self = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<LPCWSTR>(&StayLoaded), &self);
}

// MinGW may free a thread_local's storage before it runs the destructor (GCC bug 80816).
std::string& ThreadText() noexcept {
  static const DWORD slot = [] {
    // The slot is never freed, so that it serves during exit. Its callback must then stay loaded.
    StayLoaded();
    return FlsAlloc([](void* text) { delete static_cast<std::string*>(text); });
  }();
  auto* text = static_cast<std::string*>(FlsGetValue(slot));
  if (text == nullptr) {
    text = new (std::nothrow) std::string;
    FlsSetValue(slot, text);
  }
  static std::string last_resort;
  return text != nullptr ? *text : last_resort;
}

// Windows does not reuse the standard streams' handles for files, and it has no fork.
void ReserveStandardStreams() {}

void OnFork(void (* /*before*/)(), void (* /*in_child*/)()) {}

bool HasLoadedLibrary(std::string_view /*part_of_name*/) { return false; }

void* HiddenSymbol(const char* /*name*/) { return nullptr; }

Pages::Pages(size_t size)
    : data_(static_cast<std::byte*>(VirtualAlloc(nullptr, std::max<size_t>(size, 1),
                                                 MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE))) {
  if (data_ == nullptr)
    Fail(KILN_ERROR_OUT_OF_MEMORY, "the host cannot allocate {}", ByteSize(size));
  mapping_ = {data_, size};
}

Pages::~Pages() { VirtualFree(mapping_.data(), 0, MEM_RELEASE); }

// Large pages need a privilege that accounts lack by default.
bool Pages::MayBeHuge() { return false; }

// The search leaves out the current directory, where anyone could have put a DLL.
SharedLibrary::SharedLibrary(const std::string& name) {
  const std::filesystem::path path = std::filesystem::path(win32::Wide(name)).make_preferred();
  const DWORD beside = path.is_absolute() ? LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR : 0;
  handle_ = LoadLibraryExW(path.c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | beside);
  if (handle_ != nullptr) return;
  const std::string reason = win32::LastError().message();
  error_ = Printable(fmt::format("{}: {}", name, Trim(reason)));
}

void* SharedLibrary::Symbol(const char* name) const {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

// The loader comes with a GPU's driver and may be missing, so Kiln delay-loads it.
bool HasOpenClLoader() { return SharedLibrary(OpenClLoaderName()).loaded(); }

const char* OpenClLoaderName() { return "OpenCL.dll"; }

const char* CudaDriverName() { return "nvcuda.dll"; }

// Windows has none of these limits, and its drivers bring their own linkers.

bool HasAddressLimit() { return false; }

uint64_t AddressSpaceLeft() { return kUnlimited; }

bool CanStartThreads(uint64_t /*count*/) { return true; }

uint64_t FileSizeLimit() { return kUnlimited; }

bool MayRunProgramsFrom(const Path& /*directory*/) { return true; }

bool HasSystemLinker() { return true; }

// Windows keeps a list of handlers, so a driver's do not replace the program's.
struct KeptSignalHandlers::Handlers {};

KeptSignalHandlers::KeptSignalHandlers() = default;

KeptSignalHandlers::~KeptSignalHandlers() = default;

}  // namespace kiln::impl
