#include "scan/router.hpp"

#include <algorithm>

#include "core/clock.hpp"
#include "core/os/system.hpp"
#include "runtime/devices/selection.hpp"
#include "runtime/faults/calls.hpp"
#include "runtime/opencl/opencl.hpp"
#include "runtime/work/workspace.hpp"
#include "scan/family.hpp"

namespace kiln::impl::scan {
namespace {

// These are measured with gitleaks' rules: see docs/cards.md and benchmarks.md.
constexpr double kCardStartSeconds = 0.21;
constexpr double kCardRate = 22e9;
constexpr double kDriverStartSeconds = 0.05;
constexpr double kDriverCompileSeconds = 5;
constexpr double kDriverRateOfACore = 4e8;
constexpr double kDeviceCallSeconds = 1e-4;
// The host takes the rules one by one, and each on one core. Some patterns are far slower.
constexpr double kHostStartSecondsOfARule = 7e-5;
constexpr double kHostRateOfARule = 3e8;

// The bytes a second that reach the card from ordinary memory. A riser's single lane gives under 1
// GB/s.
double MeasureLink(Context& card, const Control& control) {
  constexpr uint64_t kBytes = 8 * kMiB;
  const Pages pages(kBytes);
  double seconds = 0;
  RunUntilRight(card, kFamily, control, [&] {
    Queue& queue = card.queue();
    Workspace destination;
    // The first write pins memory.
    for (int write = 0; write < 2; ++write) {
      const Stopwatch stopwatch;
      destination.Upload<std::byte>(queue, {pages.data(), kBytes});
      queue.Finish();
      seconds = stopwatch.seconds();
    }
  });
  card.log()(KILN_LOG_INFO, "{}: its link carries {:.1f} GB/s", card.title(),
             kBytes / seconds / 1e9);
  return kBytes / seconds;
}

}  // namespace

bool Router::HasChoice(const Lineup& lineup) {
  const Context& first = lineup.first();
  return lineup.is_default() && first.variant().Text().empty() &&
         first.provider().type == KILN_TYPE_GPU && &lineup.current() == &first;
}

Context& Router::Choose(Lineup& lineup, const Job& job, const Control& control) {
  // A scan follows the work before it, which may produce its text, and reports that work's faults.
  if (lineup.first().queue().MayHaveEarlierWork()) return lineup.first();
  Context& fastest = Fastest(lineup, job);
  if (&fastest != &card_ || link_rate_ != 0 || card_.queues_on_host()) return fastest;
  lineup.Run([&](Context& current) {
    if (&current == &card_) link_rate_ = MeasureLink(current, control);
  });
  return HasChoice(lineup) ? Fastest(lineup, job) : lineup.current();
}

void Router::Exclude(const Context& context) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(routes_, [&](const Route& route) { return route.context == &context; });
}

// The card's first compile does not count, or it might never be made.
void Router::ListRoutes(const Lineup& lineup) {
  routes_.push_back({&lineup.first(), kCardStartSeconds});
  for (const std::shared_ptr<Context>& context : lineup.all()) {
    const Provider& provider = context->provider();
    if (provider.is_host()) {
      routes_.push_back({context.get(), 0});
    } else if (provider.has_native_vectors() && &FastestDriver(provider) == &provider) {
      const bool is_warm = HasCompiledBefore(context->cache(), SpecOf(kFamily, provider, {"cpu"}));
      routes_.push_back({context.get(), is_warm ? kDriverStartSeconds : kDriverCompileSeconds});
    }
  }
}

double Router::SecondsOn(const Route& route, const Job& job) const {
  const Provider& provider = route.context->provider();
  const auto bytes = static_cast<double>(job.bytes);
  const auto cores = static_cast<double>(provider.compute_units);
  if (provider.is_host()) {
    const auto rules = static_cast<double>(job.rules);
    const double start = job.has_host_session ? 0 : rules * kHostStartSecondsOfARule;
    const double least = std::max(1.0, rules / cores) / kHostRateOfARule;
    return start + (bytes * std::max(least, job.host_seconds_of_byte));
  }
  if (route.context != &card_) return kDeviceCallSeconds + (bytes / (cores * kDriverRateOfACore));
  const double link = link_rate_;
  return kDeviceCallSeconds + (bytes / (link != 0 ? std::min(link, kCardRate) : kCardRate));
}

Context& Router::Fastest(const Lineup& lineup, const Job& job) {
  const std::scoped_lock lock(mutex_);
  if (routes_.empty()) ListRoutes(lineup);
  if (lineup.first().queue().is_connected()) routes_.front().start_seconds = 0;
  Route& best = *std::ranges::min_element(
      routes_, {}, [&](const Route& route) { return route.start_seconds + SecondsOn(route, job); });
  best.start_seconds = 0;
  for (Route& other : routes_) {
    const double missed = SecondsOn(best, job) - SecondsOn(other, job);
    other.start_seconds -= std::clamp(missed, 0.0, other.start_seconds);
  }
  return *best.context;
}

}  // namespace kiln::impl::scan
