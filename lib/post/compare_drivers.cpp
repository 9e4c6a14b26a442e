#include "post/compare_drivers.hpp"

#include <algorithm>

#include "post/labeler.hpp"
#include "post/tuner.hpp"
#include "runtime/ranking.hpp"

namespace kiln::post {
namespace {

constexpr uint32_t kMainnetN = 8192;
constexpr int kTurns = 3;

// Zero for a driver that cannot compute labels, and empty if only the moment is wrong.
std::optional<double> TimeDriver(const Provider& provider, const kiln_context_options& options,
                                 const Control& control) {
  // A GPU's emulator would take minutes to compile, and could not win.
  if (provider.type == KILN_TYPE_CPU && !provider.has_native_vectors()) return 0;
  const Context context(provider.id, options);
  try {
    const Plan plan = Labeler(context).Prepare(kMainnetN, control).plan;
    return MeasurePlan(context, plan, control);
  } catch (const Failure& failure) {
    if (failure.status() == KILN_ERROR_CANCELLED) throw;
    context.log()(KILN_LOG_INFO, "not timed: {}", failure.what());
    return failure.status() == KILN_ERROR_DEVICE ? std::optional(0.0) : std::nullopt;
  }
}

// The drivers take turns, so that whatever else the machine does slows them alike.
void Race(const std::vector<const Provider*>& drivers, const kiln_context_options& options,
          const Control& control) {
  std::vector<double> speeds(drivers.size());
  for (int turn = 0; turn < kTurns; ++turn) {
    for (size_t i = 0; i < drivers.size(); ++i) {
      if (turn > 0 && speeds[i] == 0) continue;
      const std::optional<double> speed = TimeDriver(*drivers[i], options, control);
      if (!speed) return;
      speeds[i] = std::max(speeds[i], *speed);
    }
  }
  for (size_t i = 0; i < drivers.size(); ++i) RecordSpeed(*drivers[i], speeds[i]);
}

}  // namespace

void CompareDrivers(kiln_context_options options, const Control& control) {
  options.variant = "";
  const Logger log(options.log, options.log_user_data);
  const auto is_timed = [](const Provider* driver) { return RecordedSpeed(*driver).has_value(); };
  for (const Provider& provider : Discover().providers) {
    const std::vector<const Provider*> drivers = DriversOf(provider);
    if (drivers.size() == 1 || drivers.front() != &provider) continue;
    if (std::ranges::all_of(drivers, is_timed) || !CanRecordSpeeds()) continue;
    log(KILN_LOG_INFO, "timing the {} drivers of provider {}'s device", drivers.size(),
        provider.id);
    Race(drivers, options, control);
  }
}

}  // namespace kiln::post
