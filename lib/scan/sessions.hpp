#pragma once

#include <map>

#include "runtime/devices/lineup.hpp"
#include "scan/family.hpp"

namespace kiln::impl::scan {

// A set of rules, with a session on each provider of a lineup that has been given work.
class Sessions {
 public:
  Sessions(std::shared_ptr<Lineup> lineup, std::shared_ptr<const Rules> rules);

  [[nodiscard]] Context& context() const { return lineup_->first(); }
  [[nodiscard]] const Rules& rules() const { return *rules_; }
  // The id of the provider that Run used last.
  [[nodiscard]] uint32_t provider() const { return provider_; }

  Session& On(Context& context, const Control& control);
  // Runs `work`, which scans `text`, on the provider that suits it, and after a failure on
  // the next.
  void Run(std::span<const std::byte> text, const Control& control,
           const std::function<void(Session&)>& work);

 private:
  // Scans a little of the text on the host, to learn what these rules cost there.
  void SampleHost(Context& host, std::span<const std::byte> text, const Control& control);
  void RecordHost(uint64_t bytes, double seconds);

  std::shared_ptr<Lineup> lineup_;
  std::shared_ptr<const Rules> rules_;
  std::atomic<uint32_t> provider_;
  std::atomic<bool> has_host_session_ = false;
  std::atomic<double> host_seconds_of_byte_ = 0;
  std::mutex mutex_;
  std::map<const Context*, Session> sessions_;
};

}  // namespace kiln::impl::scan
