// A stand-in for libcuda.so.1 with one small card, which runs the kernels on the host. This file
// has the device and its kernels. The environment sets:
//   STANDIN_CAPABILITY   86 by default
//   STANDIN_VERSION      the toolkit's
//   STANDIN_MEMORY_MIB   256
//   STANDIN_FREE_MIB     what can be allocated; all of it
//   STANDIN_TOLD_MIB     what cuMemGetInfo says of that; the truth
//   STANDIN_POOLS        whether it has stream-ordered memory; 1
//   STANDIN_PAGEABLE     whether it copies to and from memory that is not pinned; 1
//   STANDIN_LINK_MB_S    the most MB/s that reach the card; no limit
//   STANDIN_HANGS        whether the kernels launched from now on never end; 0
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>

#include "shims/standin/card.hpp"
#include "shims/standin/cuda_kernels.hpp"
#include "shims/standin/cuda_threads.hpp"

int standin::Setting(const char* name, int fallback) {
  const char* const value = std::getenv(name);
  return value != nullptr ? std::atoi(value) : fallback;
}

int standin::MemoryMib() { return Setting("STANDIN_MEMORY_MIB", 256); }

using namespace standin;

namespace {

HostKernels& AllKernels() {
  static auto* const all = new HostKernels;  // Never destroyed, since it serves during exit too.
  return *all;
}

CUresult RunKernel(unsigned blocks, unsigned threads, unsigned shared_bytes,
                   const std::function<void()>& kernel) {
  const std::span shared = SharedMemory();
  std::ranges::fill(shared, 'x');
  const bool in_step = RunGrid(blocks, threads, kernel);
  const bool in_bounds =
      std::ranges::all_of(shared.subspan(shared_bytes), [](char c) { return c == 'x'; });
  return in_step && in_bounds ? CUDA_SUCCESS : CUDA_ERROR_LAUNCH_FAILED;
}

}  // namespace

KernelsOfImage::KernelsOfImage(HostKernels kernels) { AllKernels().merge(kernels); }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-named-parameter)
CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) {
  return Answer(version, Setting("STANDIN_VERSION", CUDA_VERSION));
}
CUresult cuGetErrorName(CUresult, const char** name) { return Answer(name, "STANDIN_ERROR"); }
CUresult cuDeviceGetCount(int* count) { return Answer(count, 1); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return Answer(device, ordinal); }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) {
  return Answer(bytes, static_cast<size_t>(MemoryMib()) << 20);
}

CUresult cuDeviceGetName(char* name, int capacity, CUdevice) {
  std::snprintf(name, static_cast<size_t>(capacity), "Stand-in card");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice) {
  std::memset(uuid, 0xab, sizeof *uuid);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  std::map<CUdevice_attribute, int> attributes{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, Setting("STANDIN_CAPABILITY", 86) / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, Setting("STANDIN_CAPABILITY", 86) % 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 1},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1'090'000},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, kSharedMemoryBytes},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, Setting("STANDIN_POOLS", 1)},
      {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, 0x41}};
  return Answer(value, attributes[attribute]);
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  if (std::memcmp(image, "\x50\xed\x55\xba", 4) != 0) return CUDA_ERROR_INVALID_IMAGE;
  return InContext([&] { return Answer(module, reinterpret_cast<CUmodule>(&AllKernels())); });
}

CUresult cuModuleUnload(CUmodule) {
  return InContext([] { return SynchroniseAll("cuModuleUnload"); });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* name) {
  return InContext([&] {
    const auto found = AllKernels().find(name);
    if (found == AllKernels().end()) return CUDA_ERROR_NOT_FOUND;
    return Answer(function, reinterpret_cast<CUfunction>(&found->second));
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned, unsigned, unsigned threads,
                        unsigned, unsigned, unsigned shared_bytes, CUstream stream,
                        void** parameters, void**) {
  constexpr unsigned kLaunchBounds = 256;
  if (blocks == 0 || threads > kLaunchBounds || shared_bytes > kSharedMemoryBytes) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  const std::function<void()> kernel = (*reinterpret_cast<const HostKernel*>(function))(parameters);
  const bool hangs = Setting("STANDIN_HANGS", 0) != 0;
  return InContext([&] {
    return Enqueue(stream, [=] {
      return hangs ? CUDA_ERROR_NOT_READY : RunKernel(blocks, threads, shared_bytes, kernel);
    });
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-named-parameter)
