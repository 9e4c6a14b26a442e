#pragma once

#include <atomic>

#include "runtime/backend.hpp"

namespace kiln::impl {

// No API can cancel queued work, and a processor's kernels work on the client's memory in place. So
// their work-items pass through this gate, which the host can close. After that they return at
// once, and the client may free its memory however late the work runs.
//
// The gate is a few counters of the work-items that are inside, in memory that the host and the
// kernels share. cl/common/launch.cl is the device's side.
class Gate {
 public:
  explicit Gate(Backend& backend);

  // The counters. They are null where kernels do not work on host memory in place.
  [[nodiscard]] const DeviceMemory* memory() const { return memory_.get(); }

  // Call it when no work is queued. It fails if the counts are wrong, as a miscompiled kernel
  // leaves them, since Close would then wait for ever.
  void RequireEmpty();

  // Waits for the work-items that are inside, with no limit. Each is running, and has a bounded
  // piece of work.
  void Close() noexcept;

 private:
  [[nodiscard]] std::atomic<uint32_t>& counter(size_t index) const;

  std::shared_ptr<DeviceMemory> memory_;
};

}  // namespace kiln::impl
