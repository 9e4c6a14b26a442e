#include "scan/sessions.hpp"

#include "core/clock.hpp"
#include "scan/router.hpp"

namespace kiln::impl::scan {
namespace {

// The time of a shorter scan says little about a rate.
constexpr uint64_t kLeastTimed = kMiB;

}  // namespace

Sessions::Sessions(std::shared_ptr<Lineup> lineup, std::shared_ptr<const Rules> rules)
    : lineup_(std::move(lineup)),
      rules_(std::move(rules)),
      provider_(lineup_->all().back()->provider().id) {
  // Where the router has a choice, nothing is started before the first text has been seen.
  if (!Router::HasChoice(*lineup_)) Run(0, context().control(), [](Session& /*session*/) {});
}

Session& Sessions::On(Context& context, const Control& control) {
  context.RequireUsable();
  const std::unique_lock lock = control.Lock(mutex_);
  return sessions_.try_emplace(&context, context, rules_, control).first->second;
}

void Sessions::Run(uint64_t bytes, const Control& control,
                   const std::function<void(Session&)>& work) {
  const auto run_on = [&](Context& chosen) {
    Session& session = On(chosen, control);
    const Stopwatch stopwatch;
    work(session);
    provider_ = chosen.provider().id;
    if (chosen.provider().is_host() && bytes >= kLeastTimed) {
      host_seconds_of_byte_ = stopwatch.seconds() / static_cast<double>(bytes);
    }
  };
  // After a fork, only the lineup can reach the host.
  if (Router::HasChoice(*lineup_) && context().is_usable()) {
    const Router::Job job{.bytes = bytes, .host_seconds_of_byte = host_seconds_of_byte_};
    Context& chosen = context().State<Router>().Choose(*lineup_, job, control);
    if (chosen.provider().is_host()) {
      run_on(chosen);
      return;
    }
  }
  lineup_->Run(run_on);
}

std::vector<Mark> Sessions::Scan(const MemoryView& haystack, const Query& query,
                                 const Control& control) {
  if (haystack.buffer) return On(context(), control).Scan(haystack, query, control);
  std::vector<Mark> marks;
  Run(haystack.size, control,
      [&](Session& chosen) { marks = chosen.Scan(haystack, query, control); });
  return marks;
}

}  // namespace kiln::impl::scan
