#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/control.hpp"
#include "post/request.hpp"
#include "postdata/format/layout.hpp"
#include "postdata/pool/progress.hpp"
#include "postdata/pool/selection.hpp"
#include "runtime/devices/lineup.hpp"

namespace kiln::impl::postdata {

// Consecutive labels of a selection. Their device has passed an audit since computing them.
struct Chunk {
  std::vector<uint64_t> positions;
  std::vector<Label> labels;
  std::optional<post::Solution> solution;

  // Calls `visit` for each run of ascending positions in one file.
  void ForEachFile(const Layout& layout,
                   const std::function<void(uint64_t file, std::span<const uint64_t> positions,
                                            std::span<const Label> labels)>& visit) const;
};

// The devices of a job. Each takes a chunk whenever it is free, and the calling thread receives
// the chunks in order while the next are computed. A device that fails leaves its work to the rest.
class DevicePool {
 public:
  struct Settings {
    Lineup::Contexts devices;
    Lineup::Contexts reserves{};  // The next of them takes over when the last device fails.
    std::shared_ptr<const Control> control;  // May be null.
    Listener listener;
    bool twice = false;
    uint64_t max_chunk = 0;
  };

  explicit DevicePool(Settings settings);

  [[nodiscard]] const Control& control() const { return control_; }
  [[nodiscard]] const Listener& listener() const { return settings_.listener; }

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

  Settings settings_;
  Control control_;
};

}  // namespace kiln::impl::postdata
