#include <array>
#include <cstdio>
#include <optional>

#include "core/os/system.hpp"
#include "core/text.hpp"
#include "runtime/devices/drivers.hpp"
#include "runtime/opencl/bindings.hpp"
#include "runtime/opencl/opencl.hpp"

namespace kiln::impl {
namespace {

// Extensions' constants, so that old headers suffice.
constexpr cl_int kNoPlatform = -1001;
constexpr cl_device_info kSvmCapabilities = 0x1053;
constexpr cl_device_info kUuid = 0x106A;
constexpr cl_device_info kPciBusInfo = 0x410F;
constexpr cl_device_info kNvidiaWatchdog = 0x4005;
constexpr cl_device_info kNvidiaPciBus = 0x4008;
constexpr cl_device_info kNvidiaPciSlot = 0x4009;
constexpr cl_device_info kNvidiaPciDomain = 0x400A;
constexpr cl_device_info kAmdTopology = 0x4037;
constexpr cl_device_info kAmdBoardName = 0x4038;

constexpr const char* kReinstall = "reinstall or update that driver";

std::string Clean(const std::string& text) { return std::string(Trim(text)); }

// Asks only where the extension is listed, and tolerates a refusal even then.
template <typename T>
std::optional<T> Optional(const Provider& provider, const char* extension, cl_device_info name) {
  T value{};
  if (!provider.HasExtension(extension) ||
      clGetDeviceInfo(static_cast<cl_device_id>(provider.opencl_device), name, sizeof value, &value,
                      nullptr) != CL_SUCCESS) {
    return std::nullopt;
  }
  return value;
}

std::optional<cl_uint> NvidiaAttribute(const Provider& provider, cl_device_info name) {
  return Optional<cl_uint>(provider, "cl_nv_device_attribute_query", name);
}

std::string FindPciAddress(const Provider& provider) {
  if (const auto pci =
          Optional<std::array<cl_uint, 4>>(provider, "cl_khr_pci_bus_info", kPciBusInfo)) {
    return PciAddress((*pci)[0], (*pci)[1], (*pci)[2], (*pci)[3]);
  }
  const auto bus = NvidiaAttribute(provider, kNvidiaPciBus);
  const auto slot = NvidiaAttribute(provider, kNvidiaPciSlot);
  if (bus && slot) {
    return PciAddress(NvidiaAttribute(provider, kNvidiaPciDomain).value_or(0), *bus, *slot >> 3,
                      *slot & 7);
  }
  const auto topology =
      Optional<std::array<uint8_t, 24>>(provider, "cl_amd_device_attribute_query", kAmdTopology);
  constexpr uint8_t kPcie = 1;
  if (topology && (*topology)[0] == kPcie) {
    return PciAddress(0, (*topology)[21], (*topology)[22], (*topology)[23]);
  }
  return "";
}

bool HasSvm(const cl::Device& device) {
  cl_bitfield capabilities = 0;  // A driver of OpenCL 1.2 refuses the query.
  clGetDeviceInfo(device(), kSvmCapabilities, sizeof capabilities, &capabilities, nullptr);
  return capabilities != 0 && device.getInfo<CL_DEVICE_ADDRESS_BITS>() == 64;
}

// AMD's drivers name a device for its chip, such as gfx1100, which few of its owners know.
std::string FindBoardName(const Provider& provider) {
  const auto name =
      Optional<std::array<char, 256>>(provider, "cl_amd_device_attribute_query", kAmdBoardName);
  return name ? Clean({name->begin(), std::ranges::find(*name, '\0')}) : "";
}

uint32_t TypeOf(const cl::Device& device) {
  // Simulators such as Oclgrind claim every type at once.
  switch (device.getInfo<CL_DEVICE_TYPE>() & ~cl_device_type{CL_DEVICE_TYPE_DEFAULT}) {
    case CL_DEVICE_TYPE_GPU:
      return KILN_TYPE_GPU;
    case CL_DEVICE_TYPE_CPU:
      return KILN_TYPE_CPU;
    default:
      return KILN_TYPE_OTHER;
  }
}

Provider Examine(const cl::Device& device, const std::string& platform) {
  Provider provider;
  provider.opencl_device = device();
  provider.platform = platform;
  provider.type = TypeOf(device);
  provider.name = Clean(device.getInfo<CL_DEVICE_NAME>());
  provider.vendor = Clean(device.getInfo<CL_DEVICE_VENDOR>());
  provider.driver = Clean(device.getInfo<CL_DRIVER_VERSION>());
  provider.extensions = Clean(device.getInfo<CL_DEVICE_EXTENSIONS>());
  std::sscanf(device.getInfo<CL_DEVICE_VERSION>().c_str(), "OpenCL %u", &provider.opencl_major);
  provider.vector_width = device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_INT>();
  provider.compute_units = std::max(1U, device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>());
  provider.clock_mhz = device.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>();
  if (provider.type == KILN_TYPE_CPU) provider.vector_latency = ProcessorVectorLatency();
  provider.memory = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>();
  provider.max_allocation = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
  provider.part_alignment = std::max<uint64_t>(provider.part_alignment,
                                               device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8);
  provider.local_memory = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>();
  provider.max_group_size = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>();
  provider.shares_host_memory = device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() != CL_FALSE;
  const cl_device_fp_config floats = device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>();
  provider.has_denormals = (floats & CL_FP_DENORM) != 0;
  provider.rounds_correctly = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  // Only NVIDIA tells. Any other GPU may have a screen on it.
  provider.may_drive_display =
      provider.type == KILN_TYPE_GPU && NvidiaAttribute(provider, kNvidiaWatchdog).value_or(1) != 0;
  if (const auto uuid = Optional<std::array<uint8_t, 16>>(provider, "cl_khr_device_uuid", kUuid)) {
    provider.uuid = Hex(*uuid);
  }
  provider.has_svm = HasSvm(device);
  provider.board = FindBoardName(provider);
  provider.pci_address = FindPciAddress(provider);
  return provider;
}

std::optional<Unavailable> WhyUnusable(const cl::Device& device, const std::string& name) {
  const std::string version = Clean(device.getInfo<CL_DEVICE_VERSION>());
  if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1")) {
    return {{name, "it offers " + version + ", and Kiln needs 1.2", "install a newer driver"}};
  }
  if (device.getInfo<CL_DEVICE_AVAILABLE>() == CL_FALSE) {
    return {{name, "its driver marks it as not available",
             "end the program that holds it exclusively, or reboot after a driver update"}};
  }
  if (device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == CL_FALSE) {
    return {{name, "its driver has no kernel compiler", kReinstall}};
  }
  if (device.getInfo<CL_DEVICE_ENDIAN_LITTLE>() == CL_FALSE) {
    return {{name, "it is big-endian", "use another provider"}};
  }
  return std::nullopt;
}

void AddPlatform(const cl::Platform& platform, uint32_t index, std::vector<Provider>& providers,
                 std::vector<Unavailable>& unavailable) {
  std::string name = "(unnamed)";
  std::vector<cl::Device> devices;
  try {
    name = Clean(platform.getInfo<CL_PLATFORM_NAME>());
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
  } catch (const cl::Error& error) {
    if (error.err() != CL_DEVICE_NOT_FOUND) {
      unavailable.push_back({"OpenCL platform " + name, Describe(error), kReinstall});
      return;
    }
  }
  if (devices.empty()) unavailable.push_back(ExplainEmptyPlatform(name));
  for (const cl::Device& device : devices) {
    std::optional<Unavailable> left_out;
    bool is_gpu = false;
    try {
      is_gpu = TypeOf(device) == KILN_TYPE_GPU;
      // Before the other queries, some of which an old driver refuses.
      left_out = WhyUnusable(device, Clean(device.getInfo<CL_DEVICE_NAME>()));
      if (!left_out) {
        providers.push_back(Examine(device, name));
        providers.back().platform_index = index;
        continue;
      }
    } catch (const cl::Error& error) {
      left_out = {"A device of " + name, Describe(error), kReinstall};
    }
    if (is_gpu) {
      left_out->platform = name;
      left_out->gpus_before =
          std::ranges::count(providers, uint32_t{KILN_TYPE_GPU}, &Provider::type);
    }
    unavailable.push_back(*left_out);
  }
}

}  // namespace

std::vector<Provider> DiscoverOpenCl(std::vector<Unavailable>& unavailable) {
  std::vector<cl::Platform> platforms;
  std::string reason = "no OpenCL driver is installed";
  try {
    if (HasOpenClLoader()) cl::Platform::get(&platforms);
  } catch (const cl::Error& error) {
    if (error.err() != kNoPlatform) reason = Describe(error);
  }
  if (platforms.empty()) {
    unavailable.push_back({"OpenCL", reason, "install your GPU's OpenCL driver, or pocl"});
  }
  std::vector<Provider> providers;
  for (uint32_t index = 0; index < platforms.size(); ++index) {
    AddPlatform(platforms[index], index, providers, unavailable);
  }
  return providers;
}

}  // namespace kiln::impl
