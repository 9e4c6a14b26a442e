#pragma once

#include <array>

#include "trace/arguments.hpp"

namespace kiln::impl::trace {

// Judges the rows that one launch leaves in the ledger, each after the record that it came from,
// and then the Global chip's summary. It refers to nothing of the request's, since the verdict may
// come after the call has returned.
class Samples {
 public:
  Samples(const Request& request, uint64_t drawn_row);

  [[nodiscard]] uint64_t drawn_row() const { return rows_[0]; }
  [[nodiscard]] uint32_t words() const;

  // Returns whether the samples are right.
  bool operator()(std::span<const uint32_t> samples) const;

 private:
  const Layout* layout_;
  uint64_t count_;
  std::array<uint64_t, kSampledRows> rows_;
  // The records that the device should have seen, if they came from the host.
  std::array<std::vector<std::byte>, kSampledRows> sent_;
};

}  // namespace kiln::impl::trace
