// The stand-in driver's memory. A copy that is out of bounds, or whose memory has been freed by the
// time that it runs, is an error. A kernel that touches freed memory crashes.
#include <sys/mman.h>

#include <cstring>
#include <map>
#include <span>
#include <thread>

#include "shims/standin/card.hpp"

using namespace standin;

namespace {

struct Allocation {
  std::span<char> bytes;
  CUmemorytype type;
  mutable uint64_t bytes_copied = 0;  // To it or from it.
};

std::map<CUdeviceptr, Allocation>& Allocations() {
  static auto* const allocations = new std::map<CUdeviceptr, Allocation>;
  return *allocations;
}

CUdeviceptr AddressOf(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

const Allocation* Holding(CUdeviceptr address, size_t size) {
  const auto after = Allocations().upper_bound(address);
  if (after == Allocations().begin()) return nullptr;
  const auto& [start, allocation] = *std::prev(after);
  return address - start + size <= allocation.bytes.size() ? &allocation : nullptr;
}

// Null unless the whole range is allocated.
char* Bytes(CUdeviceptr address, size_t size) {
  const Allocation* const allocation = Holding(address, size);
  if (allocation == nullptr) return nullptr;
  return allocation->bytes.data() + (address - AddressOf(allocation->bytes.data()));
}

size_t FreeBytes(const char* setting) {
  auto free = static_cast<size_t>(Setting(setting, Setting("STANDIN_FREE_MIB", MemoryMib()))) << 20;
  for (const auto& [start, allocation] : Allocations()) {
    if (allocation.type == CU_MEMORYTYPE_DEVICE) free -= std::min(free, allocation.bytes.size());
  }
  return free;
}

CUresult Allocate(CUdeviceptr* address, size_t size, CUmemorytype type) {
  if (type == CU_MEMORYTYPE_DEVICE && size > FreeBytes("STANDIN_FREE_MIB")) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  void* const start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (start == MAP_FAILED) return CUDA_ERROR_OUT_OF_MEMORY;
  std::memset(start, 0xcd, std::min(size, size_t{1} << 20));  // A card promises no zeros.
  Allocations()[AddressOf(start)] = {.bytes = {static_cast<char*>(start), size}, .type = type};
  return Answer(address, AddressOf(start));
}

// The addresses stay taken, so that no later allocation hides a use of them.
CUresult Free(CUdeviceptr address) {
  const auto node = Allocations().extract(address);
  if (!node) return CUDA_ERROR_INVALID_VALUE;
  const std::span bytes = node.mapped().bytes;
  const void* const hole =
      mmap(bytes.data(), bytes.size(), PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANON, -1, 0);
  return hole != MAP_FAILED ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}

CUresult Copy(char* to, const char* from, size_t size) {
  if (to == nullptr || from == nullptr) return CUDA_ERROR_ILLEGAL_ADDRESS;
  std::memcpy(to, from, size);
  return CUDA_SUCCESS;
}

// With memory that is not pinned, a real driver may wait for the stream, which then runs dry. The
// library must never ask for that.
CUresult CopyPageable(char* to, const char* from, size_t size, CUstream stream) {
  if (Setting("STANDIN_PAGEABLE", 1) == 0) return CUDA_ERROR_NOT_PERMITTED;
  Synchronise(stream, "a copy of pageable memory");
  return Copy(to, from, size);
}

CUresult EnqueueCopy(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  for (const CUdeviceptr end : {to, from}) {
    if (const Allocation* const allocation = Holding(end, size)) allocation->bytes_copied += size;
  }
  return Enqueue(stream, [=] { return Copy(Bytes(to, size), Bytes(from, size), size); });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-named-parameter)
CUresult cuMemGetInfo(size_t* free, size_t* total) {
  cuDeviceTotalMem(total, 0);
  return InContext([&] { return Answer(free, FreeBytes("STANDIN_TOLD_MIB")); });
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  return InContext([&] { return Allocate(address, size, CU_MEMORYTYPE_DEVICE); });
}

CUresult cuMemFree(CUdeviceptr address) {
  return InContext([&] {
    SynchroniseAll("cuMemFree");
    return Free(address);
  });
}

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t size, CUstream) {
  return Setting("STANDIN_POOLS", 1) != 0 ? cuMemAlloc(address, size) : CUDA_ERROR_NOT_SUPPORTED;
}

// At once if the stream is idle, whatever other streams still mean to do with the memory.
CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return InContext([&] {
    if (stream != nullptr && stream != CU_STREAM_LEGACY && stream->pending.empty())
      return Free(address);
    return Enqueue(stream, [=] { return Free(address); });
  });
}

CUresult cuMemAllocHost(void** data, size_t size) {
  return InContext([&] {
    CUdeviceptr address = 0;
    const CUresult result = Allocate(&address, size, CU_MEMORYTYPE_HOST);
    *data = Bytes(address, 0);
    return result;
  });
}

CUresult cuMemFreeHost(void* data) { return cuMemFree(AddressOf(data)); }

CUresult cuPointerGetAttribute(void* answer, CUpointer_attribute attribute, CUdeviceptr address) {
  return InContext([&] {
    const Allocation* const allocation = Holding(address, 1);
    if (allocation == nullptr) return CUDA_ERROR_INVALID_VALUE;
    if (attribute == CU_POINTER_ATTRIBUTE_DEVICE_POINTER) {
      return Answer(static_cast<CUdeviceptr*>(answer), address);
    }
    if (attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) {
      return Answer(static_cast<CUmemorytype*>(answer), allocation->type);
    }
    if (attribute == CU_POINTER_ATTRIBUTE_BUFFER_ID) {
      return Answer(static_cast<uint64_t*>(answer), AddressOf(allocation->bytes.data()));
    }
    return Answer(static_cast<int*>(answer), 0);
  });
}

// It succeeds for any pointer, and leaves the answers alone for one that the driver does not know.
// NOLINTNEXTLINE(readability-non-const-parameter): cuda.h declares it so.
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** answers,
                                CUdeviceptr address) {
  for (unsigned i = 0; i < count; ++i) cuPointerGetAttribute(answers[i], attributes[i], address);
  return CUDA_SUCCESS;
}

// No real driver has this. It tells a test whether an allocation was used as it is.
extern "C" CUresult cuStandinBytesCopied(uint64_t* bytes, const void* pointer) {
  return InContext([&] { return Answer(bytes, Holding(AddressOf(pointer), 1)->bytes_copied); });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
  return InContext([&] {
    return Enqueue(stream, [=] {
      char* const bytes = Bytes(to, size);
      if (bytes == nullptr) return CUDA_ERROR_ILLEGAL_ADDRESS;
      std::memset(bytes, value, size);
      return CUDA_SUCCESS;
    });
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return InContext([&] { return EnqueueCopy(to, from, size, stream); });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  if (const int rate = Setting("STANDIN_LINK_MB_S", 0); rate != 0) {
    std::this_thread::sleep_for(std::chrono::microseconds(size / static_cast<size_t>(rate)));
  }
  return InContext([&] {
    if (Holding(AddressOf(from), size) != nullptr)
      return EnqueueCopy(to, AddressOf(from), size, stream);
    return CopyPageable(Bytes(to, size), static_cast<const char*>(from), size, stream);
  });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  return InContext([&] {
    if (Holding(AddressOf(to), size) != nullptr)
      return EnqueueCopy(AddressOf(to), from, size, stream);
    return CopyPageable(static_cast<char*>(to), Bytes(from, size), size, stream);
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-named-parameter)
