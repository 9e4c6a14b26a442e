#include <array>
#include <optional>

#include "core/os/system.hpp"
#include "core/sizes.hpp"
#include "runtime/devices/provider.hpp"
#include "runtime/opencl/bindings.hpp"

namespace kiln::impl {
namespace {

// This does without cuda.h, since a build that has only OpenCL needs the answer too.
template <typename... Arguments>
bool CallCuda(const SharedLibrary& driver, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(driver.Symbol(name));
  return function != nullptr && function(arguments...) == 0;
}

// NVIDIA's OpenCL has no query for free memory, so CUDA is asked.
std::optional<uint64_t> AskCuda(const Provider& provider) {
  if (!provider.cuda_device && !provider.HasExtension("cl_nv_device_attribute_query")) return {};
  const SharedLibrary cuda(CudaDriverName());
  if (!cuda.loaded() || !CallCuda(cuda, "cuInit", 0U)) return {};
  int device = provider.cuda_device.value_or(0);
  if (!provider.cuda_device &&
      !CallCuda(cuda, "cuDeviceGetByPCIBusId", &device, provider.pci_address.c_str())) {
    return {};
  }
  void* context = nullptr;
  if (!CallCuda(cuda, "cuDevicePrimaryCtxRetain", &context, device)) return {};
  std::optional<uint64_t> answer;
  if (CallCuda(cuda, "cuCtxPushCurrent_v2", context)) {
    size_t free = 0;
    size_t total = 0;
    if (CallCuda(cuda, "cuMemGetInfo_v2", &free, &total)) answer = free;
    CallCuda(cuda, "cuCtxPopCurrent_v2", &context);
  }
  CallCuda(cuda, "cuDevicePrimaryCtxRelease_v2", device);
  return answer;
}

std::optional<uint64_t> AskAmd(const Provider& provider) {
  constexpr cl_device_info kFreeMemory = 0x4039;
  std::array<size_t, 2> kib{};  // The free memory in all, and its largest block.
  if (!provider.HasExtension("cl_amd_device_attribute_query") ||
      clGetDeviceInfo(static_cast<cl_device_id>(provider.opencl_device), kFreeMemory, sizeof kib,
                      kib.data(), nullptr) != CL_SUCCESS) {
    return {};
  }
  return kib[0] * kKiB;
}

}  // namespace

uint64_t FreeMemory(const Provider& provider) {
  if (provider.shares_host_memory) return kUnlimited;
  if (const std::optional<uint64_t> free = AskCuda(provider)) return *free;
  if (const std::optional<uint64_t> free = AskAmd(provider)) return *free;
#ifdef _WIN32
  if (provider.may_drive_display)
    return provider.memory / 4 * 3;  // A guess at the desktop's share.
#endif
  return kUnlimited;
}

}  // namespace kiln::impl
