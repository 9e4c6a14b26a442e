#pragma once

#include <map>

#include "runtime/devices/lineup.hpp"
#include "scan/family.hpp"
#include "scan/locate/locator.hpp"

namespace kiln::impl::scan {

// A set of rules, with a session on each provider of a lineup that has been given work.
class Sessions {
 public:
  Sessions(std::shared_ptr<Lineup> lineup, std::shared_ptr<const Rules> rules);

  [[nodiscard]] Context& context() const { return lineup_->first(); }
  [[nodiscard]] const Rules& rules() const { return *rules_; }
  // The id of the provider that Run used last.
  [[nodiscard]] uint32_t provider() const { return provider_; }

  [[nodiscard]] Locator& locator() { return locator_; }

  // Runs `work`, which scans so many bytes of host memory, on the provider that suits it, and after
  // a failure on the next.
  void Run(uint64_t bytes, const Control& control, const std::function<void(Session&)>& work);
  // A haystack in a buffer is scanned where it lies.
  std::vector<Mark> Scan(const MemoryView& haystack, const Query& query, const Control& control);

 private:
  Session& On(Context& context, const Control& control);

  std::shared_ptr<Lineup> lineup_;
  std::shared_ptr<const Rules> rules_;
  Locator locator_{*rules_};
  std::atomic<uint32_t> provider_;
  std::atomic<double> host_seconds_of_byte_ = 0;
  std::mutex mutex_;
  std::map<const Context*, Session> sessions_;
};

}  // namespace kiln::impl::scan
