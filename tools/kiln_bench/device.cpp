#include "kiln_bench/device.hpp"

#include "common/tool.hpp"
#include "core/os/system.hpp"
#include "runtime/opencl/bindings.hpp"

namespace kiln::impl::tools {
namespace {

uint32_t ApiOf(const Context& context, const kiln_provider_info& provider) {
  CUstream_st* stream = nullptr;
  return kiln_context_get_stream(context.get(), &stream) == KILN_OK ? uint32_t{KILN_API_CUDA}
                                                                    : provider.api;
}

std::function<void()> OpenClCopy(const Context& context, const Buffer<char>& from,
                                 const Buffer<char>& to) {
  return [=, queue = context.opencl_queue()] {
    const cl_int result = clEnqueueCopyBuffer(queue, from.opencl_memory(), to.opencl_memory(), 0, 0,
                                              to.size(), 0, nullptr, nullptr);
    if (result != CL_SUCCESS) Fail(KILN_ERROR_DEVICE, "a copy failed with OpenCL error {}", result);
  };
}

// The driver is called by name, since the tools are built without CUDA's headers.
template <typename... Arguments>
void CallCuda(const char* name, Arguments... arguments) {
  static const SharedLibrary driver(CudaDriverName());
  const int result = reinterpret_cast<int (*)(Arguments...)>(driver.Symbol(name))(arguments...);
  if (result != 0) Fail(KILN_ERROR_DEVICE, "{} failed with CUDA error {}", name, result);
}

std::function<void()> CudaCopy(const Context& context, const Buffer<char>& from,
                               const Buffer<char>& to) {
  return [=, stream = context.cuda_stream()] {
    void* owner = nullptr;
    CallCuda("cuStreamGetCtx", stream, &owner);
    CallCuda("cuCtxPushCurrent_v2", owner);
    CallCuda("cuMemcpyDtoDAsync_v2", to.cuda_pointer(), from.cuda_pointer(), size_t{to.size()},
             stream);
    CallCuda("cuCtxPopCurrent_v2", &owner);
  };
}

std::function<void()> HostCopy(uint64_t size) {
  return [from = std::vector<char>(size, 1), to = std::vector<char>(size)]() mutable { to = from; };
}

}  // namespace

BenchDevice::BenchDevice(uint32_t id, const BenchSettings& settings)
    : provider(Providers().at(id)),
      context(OpenContext(id, 0, settings.variant)),
      api(ApiOf(context, provider)) {}

const char* BenchDevice::api_name() const {
  kiln_provider_info through = provider;
  through.api = api;
  return ApiName(through);
}

Contender BenchDevice::Row(std::string kind, std::string detail, uint64_t n,
                           const std::function<void()>& enqueue) const {
  Contender row =
      Repeating(std::move(kind), provider, std::move(detail), n, [waiting = context, enqueue] {
        enqueue();
        waiting.Finish();
      });
  row.api = api_name();
  return row;
}

Contender BenchDevice::CopyRow(std::string detail, uint64_t n,
                               uint64_t bytes_read_and_written) const {
  // A large copy is made in several turns, so that it needs little memory beyond the caches' size.
  const uint64_t turns = DivideUp(bytes_read_and_written, kGiB);
  const uint64_t size = DivideUp(bytes_read_and_written, 2 * turns);
  std::function<void()> copy;
  if (api == KILN_API_HOST) {
    copy = HostCopy(size);
  } else {
    const Buffer<char> from(context, std::vector<char>(size, 1));
    copy = (api == KILN_API_CUDA ? CudaCopy : OpenClCopy)(context, from, {context, size});
  }
  return Row("memcpy", std::move(detail), n, [=] {
    for (uint64_t turn = 0; turn < turns; ++turn) copy();
  });
}

}  // namespace kiln::impl::tools
