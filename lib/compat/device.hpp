#pragma once

#include <atomic>

#include "kiln/kiln.hpp"
#include "kiln/post.h"

namespace kiln::compat {

// A provider as a drop-in library offers it.
class Device {
 public:
  Device(uint32_t provider, const kiln_context_options& options);

  // What those libraries call the CPU provider. It always works, so it takes the processor's
  // fastest OpenCL driver, and goes on with the host's reference if that fails.
  struct Cpu {
    bool may_use_opencl = true;
  };
  Device(Cpu cpu, const kiln_context_options& options);

  // Calls `work` with a context; for the CPU, perhaps again with another.
  kiln_status Run(const auto& work) {
    if (!has_fallen_back_) {
      const kiln_status status = work(preferred_.get());
      if (!FallsBackAfter(status)) return status;
    }
    return work(fallback_.get());
  }

 private:
  bool FallsBackAfter(kiln_status status);

  kiln_context_options options_;
  UniqueContext preferred_;
  UniqueContext fallback_;  // May be null.
  std::atomic<bool> has_fallen_back_ = false;
};

}  // namespace kiln::compat
