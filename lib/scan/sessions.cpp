#include "scan/sessions.hpp"

#include "scan/router.hpp"

namespace kiln::impl::scan {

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
    work(On(chosen, control));
    provider_ = chosen.provider().id;
    if (chosen.provider().is_host()) has_host_session_ = true;
  };
  // After a fork, only the lineup can reach the host.
  while (Router::HasChoice(*lineup_) && context().is_usable()) {
    auto& router = context().State<Router>();
    Context& chosen = router.Choose(
        *lineup_, {bytes, rules_->source.patterns.size(), has_host_session_}, control);
    if (&chosen == &lineup_->current()) break;
    try {
      run_on(chosen);
      return;
    } catch (const Failure& failure) {
      if (!AnotherProviderMayWork(failure)) throw;
      context().log()(KILN_LOG_WARNING, "{}. Going on with another provider", failure.what());
      router.Exclude(chosen);
    }
  }
  lineup_->Run(run_on);
}

}  // namespace kiln::impl::scan
