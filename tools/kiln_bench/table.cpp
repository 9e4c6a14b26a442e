#include "kiln_bench/table.hpp"

namespace kiln::tools {

Json Rows(const std::vector<Contender>& contenders, const std::string& unit) {
  Json rows = Json::array();
  for (const Contender& c : contenders) {
    rows.push_back({{"kind", c.kind},
                    {"name", c.name},
                    {"provider", c.provider >= 0 ? Json(c.provider) : Json()},
                    {"n", c.n},
                    {unit + "_per_second", c.median()},
                    {"rounds", c.rates},
                    {"detail", c.detail}});
    if (!c.api.empty()) rows.back()["api"] = c.api;
  }
  return rows;
}

void Print(const std::vector<Contender>& contenders, const std::string& unit, bool as_json) {
  if (as_json) {
    fmt::print("{}\n", Dump({{"version", kiln_version()}, {"results", Rows(contenders, unit)}}));
    return;
  }
  // Labels are slow enough to count. Of anything else, a call's time says more.
  const bool counted = unit == "labels";
  fmt::print("{:<10}{:>10}{:>11}{:>11}{:>11}{}  on\n", "", counted ? "N" : unit,
             counted ? "labels/s" : "ms", "slowest", "fastest",
             counted ? "" : fmt::format("{:>16}", "M " + unit + "/s"));
  for (const Contender& c : contenders) {
    const auto cell = [&](double rate) {
      return counted ? fmt::format("{:.0f}", rate)
                     : fmt::format("{:.3f}", 1e3 * static_cast<double>(c.n) / rate);
    };
    fmt::print("{:<10}{:>10}{:>11}{:>11}{:>11}{}  {} ({})\n", c.kind, c.n, cell(c.median()),
               cell(c.rates.front()), cell(c.rates.back()),
               counted ? "" : fmt::format("{:>16.1f}", c.median() / 1e6), Printable(c.name),
               c.detail);
  }
}

}  // namespace kiln::tools
