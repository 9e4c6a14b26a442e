#include "runtime/devices/vendors.hpp"

#include <array>

#include "core/sizes.hpp"
#include "core/text.hpp"

namespace kiln::impl {
namespace {

// Intel's GPUs give wrong results, silently, from larger buffers (intel/compute-runtime#627).
constexpr uint64_t kBelow4GiB = (4 * kGiB) - (2 * kMiB);
// Apple's driver aborts on larger ones (hashcat, 2025).
constexpr uint64_t kBelow2GiB = (2 * kGiB) - (2 * kMiB);

constexpr std::string_view Remedy([[maybe_unused]] std::string_view on_linux) {
#if defined(_WIN32)
  return "install or update its display driver, which includes OpenCL";
#elif defined(__APPLE__)
  return "update macOS, whose OpenCL framework is built in";
#else
  return on_linux;
#endif
}

constexpr std::array kVendors{
    Vendor{
        "NVIDIA", "nvidia", "0x10de", kBelow4GiB, false, 32, 512, kUnlimited, 3,
        Remedy(
            "install NVIDIA's driver with its OpenCL part (Debian: nvidia-opencl-icd) and reboot; "
            "a container also needs the GPU passed in, and nvidia.icd")},
    Vendor{"AMD", "advanced micro", "0x1002", kBelow4GiB, false, 64, 512, 64 << 10, 2,
           Remedy("install ROCm's OpenCL runtime, or Mesa 23.1 or later (Debian 13: "
                  "mesa-opencl-icd) with "
                  "RUSTICL_ENABLE=radeonsi, and join the groups render and video")},
    Vendor{
        "Intel", "intel", "0x8086", kBelow4GiB, true, 32, 64, kUnlimited, 2,
        Remedy("install the compute runtime (Debian: intel-opencl-icd) and join the group render")},
    Vendor{"Apple", "apple", "0x106b", kBelow2GiB, true, 32, 512, kUnlimited, 2,
           "use macOS, whose OpenCL framework is built in"},
};

constexpr Vendor kOther{"", "", "", kBelow4GiB, false, 16, 64, kUnlimited, 2, ""};

}  // namespace

std::span<const Vendor> GpuVendors() { return kVendors; }

const Vendor& VendorOf(const Provider& provider) {
  if (provider.type != KILN_TYPE_GPU) return kOther;
  const std::string spelled = Lower(provider.vendor);
  for (const Vendor& vendor : kVendors) {
    if (spelled.find(vendor.keyword) != std::string::npos || spelled == Lower(vendor.name)) {
      return vendor;
    }
  }
  return kOther;
}

}  // namespace kiln::impl
