// Checks of the streams and pointers that a client hands in.
#include "core/error.hpp"
#include "runtime/cuda/connection.hpp"
#include "runtime/cuda/cuda.hpp"
#include "runtime/devices/drivers.hpp"

namespace kiln::impl {
namespace {

void RequireAnyCard() {
  const Inventory& inventory = Discover();
  if (std::ranges::any_of(inventory.providers, [](auto& p) { return p.cuda_device.has_value(); })) {
    return;
  }
  const auto why = std::ranges::find_if(
      inventory.unavailable, [](const Unavailable& u) { return u.name.starts_with("CUDA"); });
  Fail(KILN_ERROR_UNKNOWN_PROVIDER, "Kiln reaches no card through CUDA: {}",
       why != inventory.unavailable.end() ? why->reason : "the driver shows none");
}

uint32_t ProviderOfCard(CUdevice device) {
  for (const Provider& provider : Discover().providers) {
    if (provider.cuda_device == device) return provider.id;
  }
  Fail(KILN_ERROR_UNKNOWN_PROVIDER, "Kiln cannot use the stream's device; kiln-info says why");
}

void RequireReachable(const Connection& c, CUdeviceptr byte, const char* which) {
  const auto ask = [&](CUpointer_attribute attribute, auto& answer) {
    return c.Try(c.cuda.cuPointerGetAttribute, &answer, attribute, byte) == CUDA_SUCCESS;
  };
  CUdeviceptr for_kernels = 0;
  if (!ask(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, for_kernels) || for_kernels != byte) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "the {} byte of the memory, at {:#x}, is not in CUDA memory that the stream can reach",
         which, byte);
  }
  // Pinned and managed memory serve every card.
  unsigned type = 0;
  unsigned is_managed = 0;
  int ordinal = c.device();
  ask(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, type);
  ask(CU_POINTER_ATTRIBUTE_IS_MANAGED, is_managed);
  ask(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, ordinal);
  if (type == CU_MEMORYTYPE_DEVICE && is_managed == 0 && ordinal != c.device()) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "the memory is on CUDA device {}, and the stream on {}",
         ordinal, c.device());
  }
}

}  // namespace

ClientQueue AdoptStream(CUstream_st* stream) {
  RequireAnyCard();
  if (WereDriversLeftInParent()) Fail(KILN_ERROR_DEVICE, "CUDA does not work after fork");
  if (stream == CU_STREAM_PER_THREAD) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "stream is the per-thread one, and any thread may use a context; create a stream");
  }
  CUcontext context = nullptr;
  if (const CUresult result = Cuda().cuStreamGetCtx(stream, &context); result != CUDA_SUCCESS) {
    const bool is_default = stream == nullptr || stream == CU_STREAM_LEGACY;
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} (CUDA error {})",
         is_default ? "stream is the default one, and this thread has no current CUDA context; "
                      "call cudaSetDevice first"
                    : "stream is not valid",
         static_cast<int>(result));
  }
  const auto connection = std::make_shared<Connection>(context);
  ConnectCudaOn(connection, stream)->RequireRunning();
  return {.provider = ProviderOfCard(connection->device()),
          .api = Api::kCuda,
          .connect = [=](const Context& /*context*/) { return ConnectCudaOn(connection, stream); }};
}

// The memory need not be one allocation, since PyTorch's growing segments map many side by side.
void RequireCudaMemory(const Backend& backend, uint64_t address, uint64_t size) {
  RequireReachable(ConnectionOf(backend), address, "first");
  RequireReachable(ConnectionOf(backend), address + size - 1, "last");
}

}  // namespace kiln::impl
