#include "runtime/devices/provider.hpp"

#include <atomic>

#include "core/error.hpp"
#include "core/forks.hpp"
#include "core/os/system.hpp"
#include "core/text.hpp"
#include "runtime/cuda/cuda.hpp"
#include "runtime/devices/drivers.hpp"
#include "runtime/opencl/opencl.hpp"

namespace kiln::impl {
namespace {

Provider Host() {
  Provider host;
  host.id = Provider::kNoId;
  host.name = "Host reference";
  host.driver = kiln_version();
  host.compute_units = ProcessorCount();
  host.memory = host.max_allocation = PhysicalMemory();
  return host;
}

void AddCudaDevices(Inventory& inventory) {
  for (const Provider& card : DiscoverCuda(inventory.unavailable)) {
    const auto same = std::ranges::find_if(inventory.providers, [&](const Provider& known) {
      return !known.cuda_device && IsSameDevice(known, card);
    });
    if (same != inventory.providers.end()) {
      same->cuda_device = card.cuda_device;
    } else {
      inventory.providers.push_back(card);
    }
  }
}

Inventory TakeInventory() {
  Inventory inventory;
  std::vector<Provider>& providers = inventory.providers;
  const std::optional<Unavailable> no_room = NoRoomToLoadDrivers();
  ReserveStandardStreams();  // Drivers open files too.
  NoteDriversLoading();
  const KeptSignalHandlers handlers;
  if (!no_room) providers = DiscoverOpenCl(inventory.unavailable);
  AddCudaDevices(inventory);
  WatchForExit();
  // GPUs keep their platform order, which is how postcli numbers them.
  std::ranges::stable_partition(providers, [](const auto& p) { return p.type == KILN_TYPE_GPU; });
  providers.push_back(Host());
  for (uint32_t id = 0; id < providers.size(); ++id) providers[id].id = id;
  if (no_room) {
    inventory.unavailable.push_back(*no_room);
  } else {
    ExplainAbsences(inventory);
  }
  return inventory;
}

}  // namespace

const Inventory& Discover() {
  static std::atomic<bool> is_complete = false;
  static const ForkWatch since_first_call;
  if (!is_complete && since_first_call.has_forked()) {
    Fail(KILN_ERROR_DEVICE,
         "this process was forked while another thread was looking for devices; call "
         "kiln_provider_count before fork");
  }
  // Never destroyed, since it serves during exit too.
  static const Inventory* const inventory = new Inventory(TakeInventory());
  is_complete = true;
  return *inventory;
}

const Provider& TheHost() {
  static const Provider* const host = new Provider(Host());
  return *host;
}

std::string Provider::title() const {
  return id == kNoId ? "the host" : fmt::format("provider {} ({})", id, Printable(name));
}

const Provider& FindProvider(uint32_t id) {
  const std::vector<Provider>& providers = Discover().providers;
  if (id < providers.size()) return providers[id];
  std::string valid;
  for (const Provider& provider : providers) {
    valid += fmt::format("{} ({}), ", provider.id, Printable(provider.name));
  }
  Fail(KILN_ERROR_UNKNOWN_PROVIDER,
       "there is no provider {}; the valid ids are {}and kiln-info says why others are absent", id,
       valid);
}

bool IsSameDevice(const Provider& a, const Provider& b) {
  if (a.type != b.type || a.is_host() || b.is_host()) return false;
  if (a.type == KILN_TYPE_CPU) return true;
  const bool has_uuid = a.uuid.find_first_not_of('0') != std::string::npos;
  if (has_uuid && a.uuid == b.uuid) return true;
  // CUDA gives each slice of a card a UUID of its own, while two OpenCL drivers may differ on one.
  const bool uuids_decide = (a.is_cuda_only() || b.is_cuda_only()) && has_uuid && !b.uuid.empty();
  return !uuids_decide && !a.pci_address.empty() && a.pci_address == b.pci_address;
}

std::string PciAddress(uint32_t domain, uint32_t bus, uint32_t device, uint32_t function) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, device, function);
}

}  // namespace kiln::impl
