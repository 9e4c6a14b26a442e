// Preloaded to tell pocl that the processor has AVX-512, so that any machine can see whether that
// code compiles. Nothing so compiled may be launched.
#include <dlfcn.h>

#include <cstddef>
#include <span>
#include <string_view>

// llvm::sys::getHostCPUFeatures, up to LLVM 18 and from LLVM 19.
#define FILLS_FEATURES "_ZN4llvm3sys18getHostCPUFeaturesERNS_9StringMapIbNS_15MallocAllocatorEEE"
#define RETURNS_FEATURES "_ZN4llvm3sys18getHostCPUFeaturesEv"

// As llvm::StringMap<bool> lays them out. A feature's name follows it in memory.
struct LlvmFeature {
  size_t name_length;
  bool is_present;
};

struct LlvmFeatures {
  LlvmFeature** buckets;
  unsigned bucket_count;
};

namespace {

// pocl is loaded privately, so LLVM is reached through the library that made the call.
template <typename Result>
Result CallLlvm(const char* symbol, void* caller, LlvmFeatures* features) {
  Dl_info pocl{};
  dladdr(caller, &pocl);
  void* const function = dlsym(dlopen(pocl.dli_fname, RTLD_LAZY | RTLD_NOLOAD), symbol);
  const Result result = reinterpret_cast<Result (*)(LlvmFeatures*)>(function)(features);
  for (LlvmFeature* feature : std::span(features->buckets, features->bucket_count)) {
    if (feature == nullptr) continue;
    const std::string_view name(reinterpret_cast<const char*>(feature + 1), feature->name_length);
    if (name == "avx512f") feature->is_present = true;
  }
  return result;
}

}  // namespace

bool FillFeatures(LlvmFeatures* features) __asm__(FILLS_FEATURES);
bool FillFeatures(LlvmFeatures* features) {
  return CallLlvm<bool>(FILLS_FEATURES, __builtin_return_address(0), features);
}

// On x86-64 a returned object is built where a hidden first argument points.
LlvmFeatures* ReturnFeatures(LlvmFeatures* features) __asm__(RETURNS_FEATURES);
LlvmFeatures* ReturnFeatures(LlvmFeatures* features) {
  return CallLlvm<LlvmFeatures*>(RETURNS_FEATURES, __builtin_return_address(0), features);
}
