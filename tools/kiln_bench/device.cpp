#include "kiln_bench/device.hpp"

#include <random>

#include "common/tool.hpp"
#include "kiln_bench/driver.hpp"

namespace kiln::impl::tools {
namespace {

// Asking for the stream shares it, which changes how Kiln works. So this context is not kept.
uint32_t ApiOf(const kiln_provider_info& provider, const char* variant) {
  CUstream_st* stream = nullptr;
  const bool has_stream =
      kiln_context_get_stream(OpenContext(provider.id, 0, variant).get(), &stream) == KILN_OK;
  return has_stream ? uint32_t{KILN_API_CUDA} : provider.api;
}

std::function<void()> HostCopy(uint64_t size) {
  return [from = std::vector<char>(size, 1), to = std::vector<char>(size)]() mutable { to = from; };
}

}  // namespace

std::vector<kiln_felt> RandomFelts(uint64_t count) {
  std::vector<kiln_felt> felts(count);
  std::minstd_rand random(1);
  for (kiln_felt& felt : felts) felt = static_cast<kiln_felt>(random() % KILN_TRACE_PRIME);
  return felts;
}

BenchDevice::BenchDevice(uint32_t id, const BenchSettings& settings)
    : provider(Providers().at(id)),
      context(OpenContext(id, 0, settings.variant)),
      api(ApiOf(provider, settings.variant)) {}

const char* BenchDevice::api_name() const {
  kiln_provider_info through = provider;
  through.api = api;
  return ApiName(through);
}

Contender BenchDevice::WaitingRow(std::string kind, std::string detail, uint64_t n,
                                  const std::function<void()>& enqueue) const {
  Contender row =
      Repeating(std::move(kind), provider, std::move(detail), n, [waiting = context, enqueue] {
        enqueue();
        waiting.Finish();
      });
  row.api = api_name();
  return row;
}

Contender BenchDevice::Row(std::string kind, std::string detail, uint64_t n,
                           const std::function<void()>& enqueue) const {
  Contender row = WaitingRow(std::move(kind), std::move(detail), n, enqueue);
  if (provider.type == KILN_TYPE_CPU) return row;
  row.run = [waiting = context, enqueue, n, calls = uint64_t{1}](double seconds) mutable {
    const auto queued_run = [&](uint64_t count) {
      for (uint64_t call = 0; call < count; ++call) enqueue();
      waiting.Finish();
    };
    return static_cast<double>(n) * TimeCalls(queued_run, seconds, calls);
  };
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
    copy = [device = *this, from, to = Buffer<char>(context, size)] {
      DriverCopy(device, from, to);
    };
  }
  return Row("memcpy", std::move(detail), n, [=] {
    for (uint64_t turn = 0; turn < turns; ++turn) copy();
  });
}

}  // namespace kiln::impl::tools
