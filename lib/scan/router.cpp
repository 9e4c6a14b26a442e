#include "scan/router.hpp"

#include <algorithm>

#include "core/clock.hpp"
#include "core/os/system.hpp"
#include "runtime/faults/calls.hpp"
#include "runtime/work/workspace.hpp"
#include "scan/family.hpp"

namespace kiln::impl::scan {
namespace {

// These are measured with gitleaks' rules: see docs/cards.md and benchmarks.md.
constexpr double kCardStartSeconds = 0.21;
constexpr double kCardRate = 22e9;
constexpr double kCardCallSeconds = 1e-4;
constexpr double kHostRateOfACore = 2e9;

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
  return lineup.is_default() && first.variant().Text().empty() && !first.provider().is_host() &&
         &lineup.current() == &first;
}

Context& Router::Choose(Lineup& lineup, const Job& job, const Control& control) {
  Context& device = lineup.first();
  // A scan follows the work before it, which may produce its text, and reports that work's faults.
  if (device.queue().MayHaveEarlierWork()) return device;
  // A processor's driver would run the same kernel on the same cores, after loading or compiling
  // it.
  if (device.provider().type == KILN_TYPE_CPU) return *lineup.all().back();
  Context& fastest = Fastest(lineup, job);
  if (&fastest != &device || link_rate_ != 0 || device.queues_on_host()) return fastest;
  lineup.Run([&](Context& current) {
    if (&current == &device) link_rate_ = MeasureLink(current, control);
  });
  return HasChoice(lineup) ? Fastest(lineup, job) : *lineup.all().back();
}

// The card's first compile does not count, or it might never be made.
Context& Router::Fastest(const Lineup& lineup, const Job& job) {
  Context& card = lineup.first();
  Context& host = *lineup.all().back();
  const auto bytes = static_cast<double>(job.bytes);
  const double usual = 1 / (host.provider().compute_units * kHostRateOfACore);
  const double on_host = bytes * (job.host_seconds_of_byte != 0 ? job.host_seconds_of_byte : usual);
  const double link = link_rate_;
  const double on_card =
      kCardCallSeconds + (bytes / (link != 0 ? std::min(link, kCardRate) : kCardRate));
  if (on_host <= on_card) return host;
  const std::scoped_lock lock(mutex_);
  missed_seconds_ += on_host - on_card;
  return card.queue().is_connected() || missed_seconds_ > kCardStartSeconds ? card : host;
}

}  // namespace kiln::impl::scan
