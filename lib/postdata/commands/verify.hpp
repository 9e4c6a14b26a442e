#pragma once

#include <functional>
#include <string>
#include <vector>

#include "postdata/commands/parameters.hpp"
#include "postdata/pool/device_pool.hpp"

namespace kiln::impl::postdata {

struct Finding {
  uint64_t kind;  // KILN_POSTDATA_MISSING_FILE and so on.
  uint64_t file;
  uint64_t offset;
  std::string message;

  [[nodiscard]] std::string name() const;
};

struct Verification {
  double percent = 0;
  uint64_t seed = 0;
  bool repair = false;
  bool labels_only = false;
  std::function<void(const Finding&)> on_finding;
};

// `labels_checked` is set also when damage makes this fail.
void Verify(const Path& path, const RequestedParameters& requested,
            const Verification& verification, DevicePool& pool, uint64_t& labels_checked);

}  // namespace kiln::impl::postdata
