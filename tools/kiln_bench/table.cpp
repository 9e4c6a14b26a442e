#include "kiln_bench/table.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "common/json.hpp"

namespace kiln::impl::tools {
namespace {

// A card's own limits, which are shown as rows too.
bool IsLimit(const Contender& c) {
  constexpr std::array<std::string_view, 4> kKinds{"arithmetic", "bandwidth", "pageable", "pinned"};
  return std::ranges::count(kKinds, c.kind) != 0;
}

// A yardstick is a row that Kiln's work is compared with.
bool IsYardstick(const Contender& c) {
  constexpr std::array kKinds{"ceiling", "copy",      "fill+rows", "memcpy",
                              "peer",    "reference", "stream"};
  return IsLimit(c) || std::ranges::count(kKinds, c.kind) != 0;
}

bool Measures(const Contender& yardstick, const Contender& work) {
  // The yardsticks on a card are timed without a wait.
  if (IsYardstick(work) || work.kind == "with wait") return false;
  if (yardstick.kind == "ceiling" && !IsProcessor(static_cast<uint32_t>(work.provider)))
    return false;
  const bool serves_all = yardstick.provider < 0 || yardstick.kind == "reference";
  return IsYardstick(yardstick) && yardstick.contest == work.contest && yardstick.n == work.n &&
         (serves_all || yardstick.provider == work.provider);
}

std::string TitleOf(const Contender& yardstick) {
  if (yardstick.kind == "fill+rows") return "SP1's design";
  return yardstick.kind == "peer" ? Printable(yardstick.name) : yardstick.kind;
}

// Returns a text such as "0.96x copy, 3.80x SP1's design".
std::string Ratios(const Contender& work, const std::vector<Contender>& contenders) {
  std::string text;
  for (const Contender& other : contenders) {
    if (!Measures(other, work)) continue;
    text += fmt::format("{}{:.2f}x {}", text.empty() ? "" : ", ", work.median() / other.median(),
                        TitleOf(other));
  }
  return text;
}

// Labels are shown as a rate. For the other families, a call's time says more.
std::string Figure(const Contender& c, bool is_counted) {
  if (is_counted) return fmt::format("{:.0f}", c.median());
  return fmt::format("{:.3f}", 1e3 * static_cast<double>(c.n) / c.median());
}

void PrintDevice(int64_t provider, const std::vector<Contender>& contenders,
                 const std::string& unit) {
  std::vector<const Contender*> works;
  size_t ratios_width = 0;
  for (const Contender& c : contenders) {
    if ((IsYardstick(c) && !IsLimit(c)) || c.provider != provider) continue;
    works.push_back(&c);
    ratios_width = std::max(ratios_width, Ratios(c, contenders).size());
  }
  const bool is_counted = unit == "labels";
  fmt::print("provider {}: {}\n", provider, Printable(works.front()->name));
  fmt::print("{:<10}{:>11}{:>10}{:>8}{}\n", "", is_counted ? "N" : unit,
             is_counted ? "labels/s" : "ms", "spread", ratios_width != 0 ? "  speed beside" : "");
  for (const Contender* c : works) {
    const double spread = (c->rates.back() - c->rates.front()) / c->median();
    fmt::print("{:<10}{:>11}{:>10}{:>7.0f}%  {:<{}}  ({})\n", c->kind, c->n, Figure(*c, is_counted),
               100 * spread, Ratios(*c, contenders), std::max<size_t>(ratios_width, 1), c->detail);
  }
}

}  // namespace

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
  std::set<int64_t> providers;
  for (const Contender& c : contenders) {
    if (!IsYardstick(c)) providers.insert(c.provider);
  }
  for (const int64_t provider : providers) PrintDevice(provider, contenders, unit);
}

}  // namespace kiln::impl::tools
