#include "shims/opencl_disguise.hpp"

#include <CL/cl.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "shims/next.hpp"

namespace {

char broken_platform;

bool IsBroken(cl_platform_id platform) { return static_cast<void*>(platform) == &broken_platform; }

char second_platform;

bool HasSecond() { return std::getenv("SHIM_SECOND_DRIVER") != nullptr; }

cl_platform_id RealPlatform(cl_platform_id platform) {
  if (static_cast<void*>(platform) == &second_platform) {
    NEXT(clGetPlatformIDs)(1, &platform, nullptr);
  }
  return platform;
}

cl_int Answer(const auto& value, size_t capacity, void* to, size_t* size) {
  if (size != nullptr) *size = sizeof value;
  if (to != nullptr && capacity < sizeof value) return CL_INVALID_VALUE;
  if (to != nullptr) std::memcpy(to, &value, sizeof value);
  return CL_SUCCESS;
}

}  // namespace

size_t kiln::test::KernelGroupLimit() {
  const char* const limit = std::getenv("SHIM_KERNEL_GROUP");
  return limit != nullptr ? std::strtoul(limit, nullptr, 10) : SIZE_MAX;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  if (HasSecond()) {
    if (count != nullptr) *count = 2;
    if (platforms == nullptr) return CL_SUCCESS;
    platforms[1] = reinterpret_cast<cl_platform_id>(&second_platform);
    return NEXT(clGetPlatformIDs)(1, platforms, nullptr);
  }
  if (std::getenv("SHIM_BROKEN_PLATFORM") == nullptr) {
    return NEXT(clGetPlatformIDs)(capacity, platforms, count);
  }
  if (platforms != nullptr) {
    *platforms++ = reinterpret_cast<cl_platform_id>(&broken_platform);
    --capacity;
  }
  const cl_int result = NEXT(clGetPlatformIDs)(capacity, platforms, count);
  if (count != nullptr) ++*count;
  return result;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t capacity, void* to,
                         size_t* size) {
  return IsBroken(platform)
             ? Answer("Broken \x1b[31m\xff", capacity, to, size)
             : NEXT(clGetPlatformInfo)(RealPlatform(platform), name, capacity, to, size);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id* devices, cl_uint* count) {
  // Discovery asks for the count and then for that many. The shim's own calls ask for more.
  if (HasSecond() && capacity <= 1) {
    std::array<cl_device_id, 2> both{};
    NEXT(clGetDeviceIDs)(RealPlatform(platform), type, both.size(), both.data(), nullptr);
    if (count != nullptr) *count = 1;
    if (devices != nullptr) *devices = both.at(platform == RealPlatform(platform) ? 0 : 1);
    return CL_SUCCESS;
  }
  return IsBroken(platform) ? CL_OUT_OF_HOST_MEMORY
                            : NEXT(clGetDeviceIDs)(platform, type, capacity, devices, count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t capacity, void* to,
                       size_t* size) {
  constexpr cl_device_info kUuid = 0x106A;
  if (name == CL_DEVICE_VERSION && std::getenv("SHIM_OLD_DEVICE") != nullptr) {
    static auto* const first = device;
    if (device == first) return Answer("OpenCL 1.1", capacity, to, size);
  }
  const char* const gpu = std::getenv("SHIM_GPU");
  if (gpu != nullptr && name == CL_DEVICE_TYPE) {
    return Answer(cl_device_type{CL_DEVICE_TYPE_GPU}, capacity, to, size);
  }
  if (gpu != nullptr && std::strcmp(gpu, "discrete") == 0 &&
      name == CL_DEVICE_HOST_UNIFIED_MEMORY) {
    return Answer(cl_bool{CL_FALSE}, capacity, to, size);
  }
  if (gpu != nullptr && std::strcmp(gpu, "1") == 0) {
    std::array<unsigned char, 16> uuid{};
    uuid.fill(0xab);
    if (name == kUuid) return Answer(uuid, capacity, to, size);
    if (name == CL_DEVICE_EXTENSIONS) return Answer("cl_khr_device_uuid", capacity, to, size);
  }
  return NEXT(clGetDeviceInfo)(device, name, capacity, to, size);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info name, size_t capacity, void* to,
                                size_t* size) {
  const size_t limit = kiln::test::KernelGroupLimit();
  if (name == CL_KERNEL_WORK_GROUP_SIZE && limit != SIZE_MAX)
    return Answer(limit, capacity, to, size);
  return NEXT(clGetKernelWorkGroupInfo)(kernel, device, name, capacity, to, size);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
