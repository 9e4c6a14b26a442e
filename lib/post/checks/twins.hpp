#pragma once

#include <span>
#include <vector>

#include "post/hash.hpp"
#include "post/plan/plan.hpp"

namespace kiln::post {

// How short calls on a GPU are checked, where an audit would take as long as the work.
//
// A twin is a spare lane that repeats the latest label of a lane in use; the two must agree. A call
// may have fewer twins than lanes, so each call goes on where the last one stopped, in laps.
class Twins {
 public:
  // Calls of this many waves can afford an audit.
  static constexpr uint64_t kWavesOfLongCall = 10;

  explicit Twins(const Plan& plan) : wave_(plan.wave()), group_(plan.group_labels()) {}

  // The lanes that the twins after a call's last batch repeat. The call has `count` labels in
  // `lanes` lanes, and that batch has `last_batch` of them.
  std::vector<uint64_t> Choose(uint64_t count, uint64_t lanes, uint64_t last_batch);

  // Calls have left too little room for twins, and only an audit can end the lap.
  [[nodiscard]] bool is_overdue() const;
  void CountAudit(uint64_t lanes) { Cover(0, lanes); }

 private:
  [[nodiscard]] uint64_t Affordable(uint64_t count, uint64_t last_batch) const;
  void Cover(uint64_t first, uint64_t end);

  uint64_t wave_;
  uint64_t group_;
  // Of the current lap.
  uint64_t lanes_used_ = 0;
  uint64_t lanes_covered_ = 0;
  uint64_t waves_ = 0;
};

}  // namespace kiln::post
