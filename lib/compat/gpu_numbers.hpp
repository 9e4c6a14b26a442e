// GPUs under the numbers that libpost gives them, and that postcli and nodes have stored.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kiln/kiln.h"

namespace kiln::impl::compat {

// libpost's number for the processor.
inline constexpr uint32_t kCpuNumber = 0xffffffff;

struct NumberedGpu {
  uint32_t number;
  kiln_provider_info provider;
};

// libpost counts every OpenCL GPU that its two blacklists leave. So one that Kiln cannot use leaves
// a gap in the numbers.
class GpuNumbers {
 public:
  // `complain` is told of a blacklist that is no regex, and is therefore ignored.
  explicit GpuNumbers(const std::function<void(const std::string&)>& complain);

  [[nodiscard]] const std::vector<NumberedGpu>& usable() const { return usable_; }
  // Returns Kiln's id for the GPU with this number, or fails with the reason why it has none.
  [[nodiscard]] uint32_t ProviderOf(uint32_t number) const;

 private:
  std::vector<NumberedGpu> usable_;
  std::vector<std::pair<uint32_t, kiln_unavailable_info>> gaps_;
};

}  // namespace kiln::impl::compat
