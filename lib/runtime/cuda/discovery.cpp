#include <array>
#include <bit>

#include "core/error.hpp"
#include "core/text.hpp"
#include "runtime/cuda/connection.hpp"
#include "runtime/cuda/cuda.hpp"

namespace kiln::impl {
namespace {

constexpr uint32_t kOldestCapability = 75;
constexpr const char* kRemedy =
    "OpenCL serves NVIDIA cards without it; for the CUDA kernels, install a current driver";

Provider Examine(const CudaDriver& cuda, int ordinal, int driver_version) {
  CUdevice device{};
  cuda.Check(cuda.cuDeviceGet(&device, ordinal), "open a device");
  const auto attribute = [&](CUdevice_attribute name) {
    int value = 0;
    cuda.Check(cuda.cuDeviceGetAttribute(&value, name, device), "describe a device");
    return static_cast<uint32_t>(value);
  };
  std::array<char, 256> name{};
  cuda.Check(cuda.cuDeviceGetName(name.data(), name.size() - 1, device), "name a device");
  const uint32_t capability = (10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) +
                              attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  if (capability < kOldestCapability) {
    Fail(KILN_ERROR_DEVICE, "{} is sm_{}, and the CUDA kernels need sm_{}", name.data(), capability,
         kOldestCapability);
  }
  CUuuid uuid{};
  cuda.Check(cuda.cuDeviceGetUuid_v2(&uuid, device), "identify a device");
  size_t memory = 0;
  cuda.Check(cuda.cuDeviceTotalMem(&memory, device), "measure a device's memory");

  Provider card;
  card.cuda_device = device;
  card.type = KILN_TYPE_GPU;
  card.name = name.data();
  card.vendor = "NVIDIA";
  card.driver = fmt::format("CUDA {}.{}", driver_version / 1000, driver_version % 1000 / 10);
  card.uuid = Hex(std::bit_cast<std::array<uint8_t, 16>>(uuid));
  card.pci_address = PciAddress(attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                                attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                                attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID), 0);
  card.compute_units = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  card.clock_mhz = attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000;
  card.memory = card.max_allocation = memory;
  card.local_memory = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  card.max_group_size = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  card.shares_host_memory = attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0;
  card.may_drive_display = attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0;
  return card;
}

}  // namespace

std::vector<Provider> DiscoverCuda(std::vector<Unavailable>& unavailable) {
  int count = 0;
  int version = 0;
  try {
    const CudaDriver& cuda = Cuda();
    cuda.Check(cuda.cuDriverGetVersion(&version), "tell its version");
    if (version / 1000 < CUDA_VERSION / 1000) {
      Fail(KILN_ERROR_DEVICE, "the driver offers CUDA {}, and the kernels were built for {}",
           version / 1000, CUDA_VERSION / 1000);
    }
    cuda.Check(cuda.cuDeviceGetCount(&count), "count its devices");
  } catch (const Failure& failure) {
    unavailable.push_back({"CUDA", failure.what(), kRemedy});
  }
  std::vector<Provider> cards;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    try {
      cards.push_back(Examine(Cuda(), ordinal, version));
    } catch (const Failure& failure) {
      unavailable.push_back(
          {fmt::format("CUDA device {}", ordinal), failure.what(), "use this card through OpenCL"});
    }
  }
  return cards;
}

}  // namespace kiln::impl
