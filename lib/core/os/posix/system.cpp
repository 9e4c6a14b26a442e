#include "core/os/system.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __APPLE__
#include <xlocale.h>
#else
#include <link.h>
#endif

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <memory>
#include <thread>

#include "core/error.hpp"
#include "core/sizes.hpp"
#include "core/text.hpp"

namespace kiln::impl {

void StayLoaded() {
  Dl_info module{};
  if (dladdr(reinterpret_cast<void*>(&StayLoaded), &module) == 0) return;
  dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::filesystem::path UserCacheDirectory() {
  const std::filesystem::path home = Environment("HOME");
#ifdef __APPLE__
  return home.empty() ? home : home / "Library" / "Caches";
#else
  std::filesystem::path chosen = Environment("XDG_CACHE_HOME");
  if (chosen.is_absolute()) return chosen;
  return home.empty() ? home : home / ".cache";
#endif
}

unsigned ProcessorCount() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    return static_cast<unsigned>(CPU_COUNT(&allowed));
  }
#endif
  return std::max(1U, std::thread::hardware_concurrency());
}

uint64_t PhysicalMemory() {
  return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) *
         static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
}

void* Utf8Locale::Switch(void* locale) {
#ifdef __APPLE__
  constexpr const char* kName = "UTF-8";
#else
  constexpr const char* kName = "C.UTF-8";
#endif
  static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, kName, nullptr);
  return uselocale(locale != nullptr ? static_cast<locale_t>(locale) : kUtf8);
}

void StayAwake::Set(bool /*is_needed*/) {}

void Nap(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

// A thread_local would be destroyed before the program's atexit handlers and static destructors
// run.
std::string& ThreadText() noexcept {
  static pthread_key_t key;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    StayLoaded();  // A thread may end after the program has closed this library.
    pthread_key_create(&key, [](void* text) { delete static_cast<std::string*>(text); });
  });
  static union Undying {
    Undying() : text() {}
    ~Undying() {}  // NOLINT(modernize-use-equals-default): that would delete it.
    std::string text;
  } last_resort;
  auto* text = static_cast<std::string*>(pthread_getspecific(key));
  if (text == nullptr) {
    text = new (std::nothrow) std::string;
    pthread_setspecific(key, text);
  }
  return text != nullptr ? *text : last_resort.text;
}

void ReserveStandardStreams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) != -1) continue;
    const int filler =
        open("/dev/null", (stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
    if (filler > STDERR_FILENO) close(filler);  // Another thread was quicker.
  }
}

void OnFork(void (*before)(), void (*in_child)()) { pthread_atfork(before, nullptr, in_child); }

bool HasLoadedLibrary([[maybe_unused]] std::string_view part_of_name) {
#ifdef __APPLE__
  return false;
#else
  const auto has_part = [](dl_phdr_info* library, size_t /*size*/, void* part) {
    const std::string_view name = library->dlpi_name != nullptr ? library->dlpi_name : "";
    return name.find(*static_cast<std::string_view*>(part)) != std::string_view::npos ? 1 : 0;
  };
  return dl_iterate_phdr(has_part, &part_of_name) != 0;
#endif
}

Pages::Pages(size_t size) {
  constexpr size_t kHugePage = 2 * kMiB;
  size_t space = size + kHugePage;
  void* start = mmap(nullptr, space, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (start == MAP_FAILED) {
    Fail(KILN_ERROR_OUT_OF_MEMORY, "the host cannot allocate {}{}", ByteSize(size),
         AddressSpaceLeft() < space ? "; raise the limit on address space (ulimit -v)" : "");
  }
  mapping_ = {static_cast<std::byte*>(start), space};
  data_ = static_cast<std::byte*>(std::align(kHugePage, size, start, space));
#ifdef MADV_HUGEPAGE
  madvise(data_, size, MADV_HUGEPAGE);
#endif
}

Pages::~Pages() { munmap(mapping_.data(), mapping_.size()); }

bool Pages::MayBeHuge() {
#ifdef __APPLE__
  return false;
#else
  return true;  // FreeBSD promotes aligned pages unasked.
#endif
}

SharedLibrary::SharedLibrary(const std::string& name)
    : handle_(dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
  if (handle_ == nullptr) error_ = Printable(dlerror());
}

void* SharedLibrary::Symbol(const char* name) const { return dlsym(handle_, name); }

void* HiddenSymbol(const char* name) { return dlsym(RTLD_NEXT, name); }

bool HasOpenClLoader() { return true; }

const char* OpenClLoaderName() {
#ifdef __APPLE__
  return "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#else
  return "libOpenCL.so.1";
#endif
}

const char* CudaDriverName() { return "libcuda.so.1"; }

}  // namespace kiln::impl
