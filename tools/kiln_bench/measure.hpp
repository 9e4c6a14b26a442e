// Timing on noisy machines: contenders take turns, and each keeps its median.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kiln/kiln.h"

namespace kiln::impl::tools {

struct Schedule {
  uint64_t rounds = 5;
  double seconds = 1;  // Each turn lasts this long.
};

struct Contender {
  std::string kind;
  std::string name;
  std::string detail;
  uint64_t n = 0;
  int64_t provider = -1;
  // Works for about this many seconds, and returns labels, or other units, a second.
  std::function<double(double seconds)> run;
  std::vector<double> rates{};  // The rates are in ascending order.
  std::string api{};            // This is empty for labels, whose shape names the API.
  uint64_t contest = 0;         // Contenders that took turns with each other share this number.

  [[nodiscard]] double median() const;
};

bool IsProcessor(uint32_t provider);

// Repeats `call`, which handles `n` units and waits for them.
Contender Repeating(std::string kind, const kiln_provider_info& provider, std::string detail,
                    uint64_t n, std::function<void()> call);

void Append(std::vector<Contender>& to, const std::vector<Contender>& more);

void Measure(std::vector<Contender>& contenders, const Schedule& schedule);

// Returns the units a second of `work(count)`, in one call that lasts about `seconds`. Shorter
// calls first warm up and find the count, which `count` keeps for the next turn.
double TimeCalls(const std::function<void(uint64_t count)>& work, double seconds, uint64_t& count);

}  // namespace kiln::impl::tools
