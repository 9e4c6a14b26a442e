#include "kiln_bench/measure.hpp"

#include <algorithm>

#include "core/clock.hpp"
#include "kiln/context.hpp"

namespace kiln::impl::tools {

double Contender::median() const {
  return (rates.at(rates.size() / 2) + rates.at((rates.size() - 1) / 2)) / 2;
}

bool IsProcessor(uint32_t provider) { return Providers().at(provider).type == KILN_TYPE_CPU; }

Contender Repeating(std::string kind, const kiln_provider_info& provider, std::string detail,
                    uint64_t n, std::function<void()> call) {
  call();  // The first call compiles, and touches the memory.
  const auto run = [=](double seconds) {
    const Stopwatch stopwatch;
    uint64_t calls = 0;
    for (; calls == 0 || stopwatch.seconds() < seconds; ++calls) call();
    return static_cast<double>(calls * n) / stopwatch.seconds();
  };
  return {std::move(kind), provider.name, std::move(detail), n, provider.id, run};
}

void Append(std::vector<Contender>& to, const std::vector<Contender>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

void Measure(std::vector<Contender>& contenders, const Schedule& schedule) {
  for (uint64_t round = 0; round < schedule.rounds; ++round) {
    for (Contender& contender : contenders)
      contender.rates.push_back(contender.run(schedule.seconds));
  }
  static uint64_t contests = 0;
  ++contests;
  for (Contender& contender : contenders) {
    std::ranges::sort(contender.rates);
    contender.contest = contests;
  }
}

double TimeCalls(const std::function<void(uint64_t)>& work, double seconds, uint64_t& count) {
  constexpr double kFastestGrowth = 16;
  while (true) {
    const Stopwatch stopwatch;
    work(count);
    const double taken = stopwatch.seconds();
    const double rate = static_cast<double>(count) / taken;
    count = 1 + static_cast<uint64_t>(rate * std::min(seconds, kFastestGrowth * taken));
    if (taken > 0.7 * seconds) return rate;
  }
}

}  // namespace kiln::impl::tools
