#include <algorithm>
#include <fstream>

#include "core/os/file.hpp"
#include "core/os/system.hpp"
#include "core/text.hpp"
#include "runtime/devices/drivers.hpp"
#include "runtime/devices/vendors.hpp"

namespace kiln::impl {
namespace {

std::string FirstLine(const Path& path) {
  std::string line;
  std::ifstream file(path);
  std::getline(file, line);
  return std::string(Trim(line));
}

// The ICD loader skips drivers that do not load, in silence. They are typically left over from a
// driver update.
void ExplainBrokenDrivers(std::vector<Unavailable>& unavailable) {
  for (const Path& entry : RegisteredDrivers()) {
    const std::string name = FirstLine(entry);
    const SharedLibrary library(name);
    std::string reason = library.error();
    if (name.empty()) {
      reason = "it names no library";
    } else if (library.loaded() && library.Symbol("clGetExtensionFunctionAddress") == nullptr) {
      reason = Quote(name) + " is not an OpenCL driver";
    }
    if (reason.empty()) continue;
    unavailable.push_back({"OpenCL driver " + ToText(entry), reason,
                           "reinstall that driver, or remove the file if the driver is gone"});
  }
}

// PCI addresses of the vendor's display controllers. Empty on systems without Linux's sysfs.
std::vector<std::string> InstalledCards(const Vendor& vendor) {
  std::vector<std::string> addresses;
  for (const Path& device : SortedEntries("/sys/bus/pci/devices")) {
    if (FirstLine(device / "class").starts_with("0x03") &&
        FirstLine(device / "vendor") == vendor.pci_id) {
      addresses.push_back(ToText(device.filename()));
    }
  }
  return addresses;
}

void ExplainMissingGpus(Inventory& inventory) {
  const bool any_gpu = inventory.providers.front().type == KILN_TYPE_GPU;
  for (const Vendor& vendor : GpuVendors()) {
    const auto served = [&](const Provider& provider) { return &VendorOf(provider) == &vendor; };
    if (std::ranges::any_of(inventory.providers, served)) continue;
    const std::string name = std::string(vendor.name) + " GPU";
    const std::string remedy(vendor.remedy);
    const std::vector<std::string> cards = InstalledCards(vendor);
    for (const std::string& address : cards) {
      inventory.unavailable.push_back(
          {name, "the card at " + address + " has no working compute driver", remedy});
    }
    if (cards.empty() && !any_gpu) {
      inventory.unavailable.push_back(
          {name, "no driver reports one", "if you have one, " + remedy});
    }
  }
}

// NVIDIA's container toolkit long supplied the library without the file that registers it.
void ExplainUnregisteredNvidia(Inventory& inventory) {
  const std::string library = "libnvidia-opencl.so.1";
  const auto is_served = [](const Provider& provider) {
    return provider.opencl_device != nullptr && VendorOf(provider).name == "NVIDIA";
  };
  const auto names_it = [](const Path& entry) {
    return FirstLine(entry).find("libnvidia-opencl") != std::string::npos;
  };
  if (std::ranges::any_of(inventory.providers, is_served) ||
      std::ranges::any_of(RegisteredDrivers(), names_it) || !SharedLibrary(library).loaded()) {
    return;
  }
  // The shell expands the variable, so its value need not be quoted here.
  const char* const folder =
      Environment("OCL_ICD_VENDORS").empty() ? "/etc/OpenCL/vendors" : R"("$OCL_ICD_VENDORS")";
  inventory.unavailable.push_back(
      {"NVIDIA's OpenCL", library + " is installed, but no ICD file names it",
       fmt::format("run this, as root if need be: mkdir -p {0} && echo {1} > {0}/nvidia.icd",
                   folder, library)});
}

}  // namespace

void ExplainAbsences(Inventory& inventory) {
  ExplainBrokenDrivers(inventory.unavailable);
  ExplainUnregisteredNvidia(inventory);
  ExplainMissingGpus(inventory);
  if (inventory.providers.size() == 1) {
    const bool has_pocl = std::ranges::any_of(inventory.unavailable, IsAboutPocl);
    inventory.unavailable.push_back(
        {"OpenCL CPU", "no driver offers one, so the slower host reference is the default",
         has_pocl ? "pocl is installed; see its entry" : "install pocl (Debian: pocl-opencl-icd)"});
  }
}

}  // namespace kiln::impl
