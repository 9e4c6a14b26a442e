// A context under test, and the rows that any family's benchmark makes of it.
#pragma once

#include "kiln/kiln.hpp"
#include "kiln_bench/suites.hpp"

namespace kiln::impl::tools {

std::vector<kiln_felt> RandomFelts(uint64_t count);

class BenchDevice {
 public:
  BenchDevice(uint32_t id, const BenchSettings& settings);

  [[nodiscard]] const char* api_name() const;

  // Repeats `enqueue`, which handles `n` units, and waits for each.
  [[nodiscard]] Contender WaitingRow(std::string kind, std::string detail, uint64_t n,
                                     const std::function<void()>& enqueue) const;
  // The same, but a card waits only at the end of a turn, since a wait would hide small work.
  [[nodiscard]] Contender Row(std::string kind, std::string detail, uint64_t n,
                              const std::function<void()>& enqueue) const;
  // Times the driver's own copy between two buffers, with as much traffic as `n` units make.
  [[nodiscard]] Contender CopyRow(std::string detail, uint64_t n,
                                  uint64_t bytes_read_and_written) const;

  kiln_provider_info provider;
  Context context;
  uint32_t api;  // The context's buffers use this KILN_API_*.
};

}  // namespace kiln::impl::tools
