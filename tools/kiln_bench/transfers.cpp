#include "common/tool.hpp"
#include "kiln_bench/driver.hpp"

namespace kiln::impl::tools {
namespace {

struct Ends {
  Ends(uint32_t id, const BenchSettings& settings, uint64_t size)
      : device(id, settings),
        buffer(device.context, size),
        pinned(device.context, size),
        ordinary(size, 1) {
    std::ranges::fill(pinned, 1);  // Kiln reads a block of zeros twice.
    buffer.Write(ordinary);
  }

  BenchDevice device;
  Buffer<char> buffer;
  Pinned<char> pinned;
  std::vector<char> ordinary;
};

// The driver's rows have their own context, since Kiln checks less in a queue that it has lent.
std::vector<Contender> BenchDirection(Ends& kiln, Ends& driver, bool writes,
                                      const Schedule& schedule) {
  const auto by_kiln = [&](const char* detail, std::span<char> host) {
    return kiln.device.WaitingRow(
        writes ? "write" : "read", detail, host.size(),
        [&kiln, writes, host] { writes ? kiln.buffer.Write(host) : kiln.buffer.ReadInto(host); });
  };
  const auto by_driver = [&](const char* kind, std::span<char> host) {
    const char* const detail = writes ? "the driver's write" : "the driver's read";
    return driver.device.WaitingRow(kind, detail, host.size(), [&driver, writes, host] {
      writes ? DriverWrite(driver.device, host.data(), driver.buffer)
             : DriverRead(driver.device, driver.buffer, host.data());
    });
  };
  std::vector rows{by_kiln("ordinary memory", kiln.ordinary),
                   by_kiln("pinned memory", kiln.pinned)};
  if (driver.device.api != KILN_API_HOST) {
    Append(rows, {by_driver("pageable", driver.ordinary), by_driver("pinned", driver.pinned)});
  }
  Measure(rows, schedule);
  for (Contender& row : rows) row.detail += fmt::format(", {:.1f} GB/s", row.median() / 1e9);
  return rows;
}

}  // namespace

std::vector<Contender> BenchTransfers(const BenchSettings& settings) {
  std::vector<Contender> rows;
  for (const uint32_t id : settings.providers) {
    const uint64_t usual = std::min(256 * kMiB, Providers().at(id).memory_bytes / 8);
    const uint64_t size = settings.size != 0 ? settings.size : usual;
    Ends kiln(id, settings, size);
    Ends driver(id, settings, size);
    for (const bool writes : {true, false})
      Append(rows, BenchDirection(kiln, driver, writes, settings.schedule));
  }
  return rows;
}

}  // namespace kiln::impl::tools
