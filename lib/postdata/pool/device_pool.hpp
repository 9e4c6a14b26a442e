#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/control.hpp"
#include "post/arguments.hpp"
#include "postdata/format/layout.hpp"
#include "postdata/pool/progress.hpp"
#include "postdata/pool/selection.hpp"
#include "runtime/devices/lineup.hpp"

namespace kiln::impl::postdata {

// Consecutive labels of a selection that lie in one file. Their device has passed its checks since
// it computed them.
struct Chunk {
  uint64_t file;
  uint64_t first;  // The index of the first label within the file.
  std::span<const uint64_t> positions;
  std::span<const Label> labels;
  // The best nonce among these labels and the others that the device computed with them.
  std::optional<post::Solution> solution;
};

// The devices of a job. Each takes a chunk whenever it is free, and the calling thread receives
// the chunks in order while the next are computed. A device that fails leaves its work to the rest.
class DevicePool {
 public:
  explicit DevicePool(const kiln_postdata_options& options);

  [[nodiscard]] const Control& control() const { return control_; }

  // Starts every device. Fails if none works.
  void PrepareAll(uint32_t n);

  // `receive` returns false to stop early. `progress` may be null.
  void Run(const Parameters& parameters, const Selection& selection, post::Search search,
           Progress* progress, const std::function<bool(const Chunk&)>& receive);

  std::vector<Label> Labels(const Parameters& parameters, const Selection& selection);

 private:
  class PoolRun;

  // Rethrows unless the failure is the device's own and another device is left. Returns the
  // reserve that takes over, or null if none does.
  std::shared_ptr<Context> DropDevice(const Context& device, const std::exception_ptr& failure);

  Listener listener_;
  bool twice_;
  uint64_t max_chunk_;
  std::shared_ptr<const Control> clients_control_;  // It may be null.
  Control control_{clients_control_.get()};
  Lineup::Contexts devices_;
  Lineup::Contexts reserves_;  // The first of them takes over when the last device fails.
};

}  // namespace kiln::impl::postdata
