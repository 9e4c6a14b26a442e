#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kiln/kiln.h"

namespace kiln::impl {

// A device, reached through OpenCL, CUDA or both, or the host.
struct Provider {
  static constexpr uint32_t kNoId = UINT32_MAX;

  uint32_t id = 0;
  uint32_t type = KILN_TYPE_CPU;
  std::string name;
  std::string board;  // The product's name, where `name` is only its chip's.
  std::string vendor;
  std::string platform;
  std::string driver;
  std::string uuid;
  std::string pci_address;
  std::string extensions;       // OpenCL's, separated by spaces.
  uint32_t platform_index = 0;  // Tells drivers apart, even those of one name.
  uint32_t opencl_major = 1;

  uint32_t compute_units = 1;
  uint32_t clock_mhz = 0;
  uint32_t vector_width = 1;    // In 32-bit words, as the driver reports it.
  uint32_t vector_latency = 1;  // The cycles that a CPU takes for a vector addition.
  uint64_t memory = 0;
  uint64_t max_allocation = 0;
  uint64_t part_alignment = 512;  // An OpenCL sub-buffer starts at a multiple of this.
  uint64_t local_memory = 0;
  uint64_t max_group_size = 1;
  bool shares_host_memory = true;
  bool has_svm = false;  // OpenCL's shared virtual memory.
  bool may_drive_display = false;
  bool has_denormals = true;
  bool rounds_correctly = true;  // Whether division and square root do.

  void* opencl_device = nullptr;  // A cl_device_id.
  std::optional<int> cuda_device;

  [[nodiscard]] std::string title() const;
  [[nodiscard]] bool is_host() const { return opencl_device == nullptr && !cuda_device; }
  [[nodiscard]] bool is_cuda_only() const { return opencl_device == nullptr && cuda_device; }
  // Whether bytes must cross a link to reach its memory.
  [[nodiscard]] bool has_bus() const { return !shares_host_memory && type != KILN_TYPE_CPU; }
  [[nodiscard]] bool has_exact_floats() const { return has_denormals && rounds_correctly; }
  // A processor whose driver compiles OpenCL's vectors to its vector instructions.
  [[nodiscard]] bool has_native_vectors() const {
    return type == KILN_TYPE_CPU && vector_width > 1;
  }
  [[nodiscard]] bool HasExtension(const std::string& extension) const {
    return (" " + extensions + " ").find(" " + extension + " ") != std::string::npos;
  }
};

struct Unavailable {
  std::string name;
  std::string reason;
  std::string remedy;
  // An OpenCL GPU that was left out has a platform, and a count of the usable GPUs before it.
  std::string platform{};
  std::optional<uint32_t> gpus_before{};
};

struct Inventory {
  std::vector<Provider> providers;
  std::vector<Unavailable> unavailable;
};

// Looks for devices, once in each process.
const Inventory& Discover();
// Adds what no API reports: drivers that do not load, cards without a driver, and the remedies.
void ExplainAbsences(Inventory& inventory);

// The host, without a look for devices, and so without an id.
const Provider& TheHost();

// If there is no such provider, it fails with the list of valid ids.
const Provider& FindProvider(uint32_t id);

// Whether two drivers or APIs reach one device. Names cannot tell, since a machine may hold
// identical cards.
bool IsSameDevice(const Provider& a, const Provider& b);

// The bytes of a card's own memory that no program uses now, or kUnlimited where nothing tells.
// Windows does not refuse more than that: it pages, and the card slows several times over.
uint64_t FreeMemory(const Provider& provider);

std::string PciAddress(uint32_t domain, uint32_t bus, uint32_t device, uint32_t function);

}  // namespace kiln::impl
