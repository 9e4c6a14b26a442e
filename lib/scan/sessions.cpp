#include "scan/sessions.hpp"

#include "core/clock.hpp"
#include "scan/router.hpp"

namespace kiln::impl::scan {
namespace {

// The time of a shorter scan says little about a rate.
constexpr uint32_t kSampleBytes = 16 * kKiB;

}  // namespace

Sessions::Sessions(std::shared_ptr<Lineup> lineup, std::shared_ptr<const Rules> rules)
    : lineup_(std::move(lineup)),
      rules_(std::move(rules)),
      provider_(lineup_->all().back()->provider().id) {
  // Where the router has a choice, nothing is started before the first text has been seen.
  if (!Router::HasChoice(*lineup_)) Run({}, context().control(), [](Session& /*session*/) {});
}

Session& Sessions::On(Context& context, const Control& control) {
  context.RequireUsable();
  const std::unique_lock lock = control.Lock(mutex_);
  return sessions_.try_emplace(&context, context, rules_, control).first->second;
}

void Sessions::Run(std::span<const std::byte> text, const Control& control,
                   const std::function<void(Session&)>& work) {
  const auto run_on = [&](Context& chosen) {
    Session& session = On(chosen, control);
    const Stopwatch stopwatch;
    work(session);
    provider_ = chosen.provider().id;
    if (chosen.provider().is_host()) RecordHost(text.size(), stopwatch.seconds());
  };
  // After a fork, only the lineup can reach the host.
  while (Router::HasChoice(*lineup_) && context().is_usable()) {
    auto& router = context().State<Router>();
    const Router::Job job{.bytes = text.size(),
                          .rules = rules_->source.patterns.size(),
                          .has_host_session = has_host_session_,
                          .host_seconds_of_byte = host_seconds_of_byte_};
    Context& chosen = router.Choose(*lineup_, job, control);
    if (&chosen == &lineup_->current()) break;
    try {
      if (chosen.provider().is_host() && job.host_seconds_of_byte == 0 &&
          text.size() / 4 > kSampleBytes) {
        SampleHost(chosen, text, control);
        continue;
      }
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

void Sessions::SampleHost(Context& host, std::span<const std::byte> text, const Control& control) {
  Session& session = On(host, control);
  std::vector<uint32_t> row(rules_->row_words());
  const MemoryView middle =
      MemoryView::Of(const_cast<std::byte*>(&text[text.size() / 2]), kSampleBytes);
  const Stopwatch stopwatch;
  session.Scan(middle, std::array{0U, kSampleBytes}, row, control);
  RecordHost(kSampleBytes, stopwatch.seconds());
}

void Sessions::RecordHost(uint64_t bytes, double seconds) {
  has_host_session_ = true;
  if (bytes >= kSampleBytes) host_seconds_of_byte_ = (seconds + 1e-9) / static_cast<double>(bytes);
}

}  // namespace kiln::impl::scan
