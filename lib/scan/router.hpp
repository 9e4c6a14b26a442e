#pragma once

#include <mutex>

#include "runtime/devices/lineup.hpp"

namespace kiln::impl::scan {

// Where the default provider is a card, this sends each scan of host memory to whichever of the
// card, the processor's driver and the host is likely to be done first.
//
// A start is worth its time only if enough text follows, which nobody knows. So a provider is
// started once it would have saved that time on the scans so far. That loses one start at most.
class Router {
 public:
  // A context's sessions share one, since they share its started providers.
  explicit Router(const Context& card) : card_(card) {}

  // False if the client has named a provider or a variant, if there is no card, or if it has
  // failed.
  static bool HasChoice(const Lineup& lineup);

  struct Job {
    uint64_t bytes;
    uint64_t rules;
    bool has_host_session = false;
    double host_seconds_of_byte = 0;  // What these rules took there, if they have been timed.
  };
  // The first time that the card would win, this starts it, times its link, and chooses again.
  Context& Choose(Lineup& lineup, const Job& job, const Control& control);
  // A provider that has failed is not chosen again.
  void Exclude(const Context& context);

 private:
  struct Route {
    Context* context;
    double start_seconds;  // What is left to pay for its start.
  };

  void ListRoutes(const Lineup& lineup);
  [[nodiscard]] double SecondsOn(const Route& route, const Job& job) const;
  Context& Fastest(const Lineup& lineup, const Job& job);

  const Context& card_;
  std::mutex mutex_;
  std::vector<Route> routes_;          // The card's is first.
  std::atomic<double> link_rate_ = 0;  // In bytes a second. It is 0 until it has been measured.
};

}  // namespace kiln::impl::scan
