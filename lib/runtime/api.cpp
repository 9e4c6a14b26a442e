// C entry points for providers, contexts and buffers. Those that need every family are in
// families.cpp.
#include "core/abi.hpp"
#include "kiln/cuda.h"
#include "runtime/devices/lineup.hpp"
#include "runtime/devices/selection.hpp"
#include "runtime/work/buffer.hpp"

using namespace kiln;
using namespace kiln::impl;

namespace {

// Discovery fails only when the host is out of memory; the count is then 0.
uint32_t FromInventory(size_t (*read)(const Inventory&)) {
  size_t value = 0;
  Guard([&] { value = read(Discover()); });
  return static_cast<uint32_t>(value);
}

uint32_t MainApi(const Provider& provider) {
  if (provider.is_host()) return KILN_API_HOST;
  return provider.opencl_device != nullptr ? KILN_API_OPENCL : KILN_API_CUDA;
}

}  // namespace

uint32_t kiln_provider_count() {
  return FromInventory([](const Inventory& found) { return found.providers.size(); });
}

uint32_t kiln_provider_default() {
  return FromInventory([](const Inventory& /*found*/) { return size_t{DefaultProvider().id}; });
}

kiln_status kiln_provider_fastest_driver(uint32_t id, uint32_t* fastest) {
  return Guard([&] { Required(fastest, "fastest") = FastestDriver(FindProvider(id)).id; });
}

kiln_status kiln_provider_select(const char* names, uint32_t* ids, uint32_t* count) {
  return Guard([&] {
    const ProviderSelection selection = SelectProviders(names != nullptr ? names : "");
    Required(count, "count") = static_cast<uint32_t>(selection.chosen.size());
    std::ranges::transform(selection.chosen, &Required(ids, "ids"), &Provider::id);
  });
}

uint32_t kiln_unavailable_count() {
  return FromInventory([](const Inventory& found) { return found.unavailable.size(); });
}

kiln_status kiln_provider_get(uint32_t id, kiln_provider_info* info) {
  return Guard([&] {
    const Provider& provider = FindProvider(id);
    WriteStruct({.struct_size = 0,
                 .id = id,
                 .api = MainApi(provider),
                 .type = provider.type,
                 .compute_units = provider.compute_units,
                 .is_default = id == DefaultProvider().id ? 1U : 0U,
                 .has_cuda = provider.cuda_device ? 1U : 0U,
                 .memory_bytes = provider.memory,
                 .max_allocation_bytes = provider.max_allocation,
                 .name = provider.name.c_str(),
                 .vendor = provider.vendor.c_str(),
                 .platform = provider.platform.c_str(),
                 .driver = provider.driver.c_str(),
                 .uuid = provider.uuid.c_str(),
                 .pci_address = provider.pci_address.c_str(),
                 .has_exact_floats = provider.has_exact_floats() ? 1U : 0U,
                 .reserved = 0,
                 .board = provider.board.c_str()},
                info, "info");
  });
}

kiln_status kiln_unavailable_get(uint32_t index, kiln_unavailable_info* info) {
  return Guard([&] {
    const std::vector<Unavailable>& all = Discover().unavailable;
    if (index >= all.size()) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "index is {}; it must be below {}", index, all.size());
    }
    const Unavailable& entry = all[index];
    WriteStruct({.struct_size = 0,
                 .name = entry.name.c_str(),
                 .reason = entry.reason.c_str(),
                 .remedy = entry.remedy.c_str(),
                 .is_gpu = entry.gpus_before ? 1U : 0U,
                 .gpus_before = entry.gpus_before.value_or(0),
                 .platform = entry.platform.c_str()},
                info, "info");
  });
}

kiln_status kiln_context_get_provider(kiln_context* context, uint32_t* provider) {
  return Guard([&] { Required(provider, "provider") = LineupOf(context).current().provider().id; });
}

kiln_status kiln_context_finish(kiln_context* context) {
  return Guard([&] {
    Queue& queue = ContextOf(context).queue();
    queue.WithLock([&] { queue.Finish(); });
  });
}

void kiln_context_destroy(kiln_context* context) {
  // After a fork, even freeing it might wait for ever.
  if (context == nullptr || !ContextOf(context).is_usable()) return;
  // Other handles may keep the context alive, but the client's callback need not outlive this one.
  std::vector<Logger> logs;
  for (const auto& each : context->lineup->all()) logs.push_back(each->log());
  delete context;
  for (const Logger& log : logs) log.Disconnect();
}

kiln_status kiln_buffer_create(kiln_context* context, uint64_t size, kiln_buffer** buffer) {
  return Guard([&] {
    kiln_buffer*& created = ClearedOutput(buffer, "buffer");
    created = new kiln_buffer(NewBuffer(ContextOf(context), size));
  });
}

kiln_status kiln_buffer_wrap_host(kiln_context* context, void* pointer, uint64_t size,
                                  uint32_t read_only, kiln_release_callback release,
                                  void* user_data, kiln_buffer** buffer) {
  return Guard([&] {
    kiln_buffer*& created = ClearedOutput(buffer, "buffer");
    const LentMemory lent{.pointer = pointer, .size = size, .read_only = read_only != 0};
    created = new kiln_buffer(WrapHostMemory(ContextOf(context), lent));
    created->shared->loan->Begin(release, user_data);
  });
}

kiln_status kiln_buffer_wrap_cuda(kiln_context* context, void* device_pointer, uint64_t size,
                                  uint32_t read_only, kiln_release_callback release,
                                  void* user_data, kiln_buffer** buffer) {
  return Guard([&] {
    kiln_buffer*& created = ClearedOutput(buffer, "buffer");
    const LentMemory lent{.pointer = device_pointer, .size = size, .read_only = read_only != 0};
    created = new kiln_buffer(WrapCudaMemory(ContextOf(context), lent));
    created->shared->loan->Begin(release, user_data);
  });
}

kiln_status kiln_context_get_stream(kiln_context* context, CUstream_st** stream) {
  return Guard([&] {
    CUstream_st*& lent = Required(stream, "stream");
    lent = static_cast<CUstream_st*>(ContextOf(context).LendQueue(Api::kCuda));
  });
}

kiln_status kiln_buffer_get_cuda(kiln_buffer* buffer, void** device_pointer) {
  return Guard([&] {
    const Buffer& lent = *Required(buffer, "buffer").shared;
    lent.context->RequireApi(Api::kCuda);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): CUDA's driver gives addresses as numbers.
    Required(device_pointer, "device_pointer") = reinterpret_cast<void*>(lent.start().byte);
  });
}

void kiln_buffer_destroy(kiln_buffer* buffer) {
  if (buffer != nullptr && buffer->shared->loan && buffer->context().is_usable()) {
    buffer->shared->EndUnannouncedLoan();
    buffer->context().queue().ReturnLoans();
  }
  Destroy(buffer);
}

kiln_status kiln_buffer_write(kiln_buffer* buffer, uint64_t offset, const void* source,
                              uint64_t size) {
  return Guard([&] { Required(buffer, "buffer").shared->Write(offset, source, size); });
}

kiln_status kiln_buffer_read(kiln_buffer* buffer, uint64_t offset, void* destination,
                             uint64_t size) {
  return Guard([&] { Required(buffer, "buffer").shared->Read(offset, destination, size); });
}
