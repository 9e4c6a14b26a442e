#include <algorithm>

#include "post/family.hpp"
#include "post/plan/tuner.hpp"
#include "runtime/devices/drivers.hpp"
#include "runtime/devices/selection.hpp"

namespace kiln::impl::post {
namespace {

constexpr uint32_t kMainnetN = 8192;
constexpr int kTurns = 3;

struct Timing {
  double speed = 0;
  bool is_at_its_best = false;  // It neither failed nor fell back.
};

Timing TimeDriver(const Provider& provider, const kiln_context_options& options,
                  const Control& control) {
  // A GPU's emulator would take minutes to compile, and could not win.
  if (provider.type == KILN_TYPE_CPU && !provider.has_native_vectors()) return {0, true};
  const Context context(provider, options);
  context.RequireUsable();
  try {
    const Plan plan = Labeler(context).Prepare(kMainnetN, control).plan;
    const Variant first = ProgramOrder(provider, context.variant()).front();
    return {MeasurePlan(context, plan, control),
            plan.form == first.form && plan.shape->kind == ShapeOf(first).kind};
  } catch (const Failure& failure) {
    if (failure.status() == KILN_ERROR_CANCELLED) throw;
    context.log()(KILN_LOG_WARNING, "{}; preferring another driver", failure.what());
    return {};
  }
}

}  // namespace

void CompareDrivers(const Provider& provider, kiln_context_options options,
                    const Control& control) {
  const std::vector<const Provider*> drivers = DriversOf(provider);
  const auto is_timed = [](const Provider* driver) { return RecordedSpeed(*driver).has_value(); };
  if (drivers.size() == 1 || std::ranges::all_of(drivers, is_timed) || !CanRecordSpeeds()) return;
  if (AreCompilersGone()) return;
  options.variant = "";
  const Logger log(options.log, options.log_user_data);
  log(KILN_LOG_INFO, "timing the {} drivers of one device", drivers.size());

  // The drivers take turns, so that whatever else the machine does slows them alike.
  std::vector<double> speeds(drivers.size());
  bool is_fair = options.memory_limit == 0;
  for (int turn = 0; turn < kTurns; ++turn) {
    for (size_t i = 0; i < drivers.size(); ++i) {
      if (turn > 0 && speeds[i] == 0) continue;
      const Timing timing = TimeDriver(*drivers[i], options, control);
      speeds[i] = std::max(speeds[i], timing.speed);
      is_fair = is_fair && timing.is_at_its_best;
    }
  }
  // What held a driver back may pass.
  const std::chrono::days lifetime(is_fair ? 365 : 1);
  for (size_t i = 0; i < drivers.size(); ++i) RecordSpeed(*drivers[i], speeds[i], lifetime);
}

}  // namespace kiln::impl::post
