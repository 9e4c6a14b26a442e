// Everything that Kiln assumes about a vendor, in one table.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/devices/provider.hpp"

namespace kiln::impl {

struct Vendor {
  std::string_view name;
  std::string_view keyword;  // In lower case, within the vendor string of its devices.
  std::string_view pci_id;
  uint64_t max_buffer;           // The largest scratch buffer, whatever the driver claims.
  bool fails_beyond_max_buffer;  // Then clients cannot have larger buffers either.
  uint32_t lockstep_items;       // A warp or wavefront.
  uint32_t items_per_unit;       // Work-items that keep one compute unit busy.
  uint64_t local_per_unit;       // The local memory of a compute unit, where it runs short.
  uint32_t largest_default_gap;  // The labels' lookup gap when memory cannot fill the device.
  std::string_view remedy;       // What to do about a GPU that OpenCL does not show.
};

std::span<const Vendor> GpuVendors();

// CPUs and unknown vendors get cautious values.
const Vendor& VendorOf(const Provider& provider);

}  // namespace kiln::impl
