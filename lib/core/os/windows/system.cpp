#include "core/os/system.hpp"

#include <algorithm>
#include <new>
#include <thread>

#include "core/error.hpp"
#include "core/os/windows/win32.hpp"
#include "core/text.hpp"

namespace kiln {

std::string Environment(const char* name) {
  constexpr DWORD kLongest = 32768;
  std::wstring value(kLongest, L'\0');
  value.resize(GetEnvironmentVariableW(win32::Wide(name).c_str(), value.data(), kLongest));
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

// MinGW may free a thread_local's storage before it runs the destructor (GCC bug 80816).
std::string& ThreadText() noexcept {
  static const DWORD slot = [] {
    // The slot is never freed, so that it serves during exit. Its callback must then stay loaded.
    HMODULE self = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       reinterpret_cast<LPCWSTR>(&ThreadText), &self);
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

// Handles are no small numbers here, and nothing forks.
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

// Never from the current directory.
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

// It comes with a GPU's driver, so Kiln imports it with a delay.
bool HasOpenClLoader() { return SharedLibrary("OpenCL.dll").loaded(); }

const char* CudaDriverName() { return "nvcuda.dll"; }

}  // namespace kiln
