// The unchanged CUDA sources, compiled for the host. Each kernels_*.cpp has one, and stub.py writes
// those of the GPU shapes.
#pragma once

#include <cstring>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <tuple>

// Copies parameters as cuLaunchKernel takes them, and returns what each thread is to run.
using HostKernel = std::function<std::function<void()>(void** parameters)>;
using HostKernels = std::map<std::string, HostKernel>;

// Makes these kernels known to the driver when it is loaded.
struct KernelsOfImage {
  explicit KernelsOfImage(HostKernels kernels);
};

// The block's dynamic shared memory.
std::span<char> SharedMemory();
inline constexpr size_t kSharedMemoryBytes = size_t{48} << 10;

template <typename T>
T NextParameter(void**& parameters) {
  T value;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some parameters are pointers.
  std::memcpy(static_cast<void*>(&value), *parameters, sizeof(T));
  ++parameters;
  return value;
}

template <typename... Types>
HostKernel OnHost(void (*kernel)(Types...)) {
  return [kernel](void** parameters) {
    const std::tuple<Types...> copied{NextParameter<Types>(parameters)...};
    return [kernel, copied] { std::apply(kernel, copied); };
  };
}

#define HOST_KERNEL(name) {#name, OnHost(name)}
