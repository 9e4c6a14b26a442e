
#include <algorithm>
#include <deque>
#include <numeric>

#include "core/error.hpp"
#include "post/checks/checked_engine.hpp"

namespace kiln::impl::post {
namespace {

// Calls of this many waves lose little to a known wave.
constexpr uint64_t kWavesOfLongCall = 10;

}  // namespace

// The state of one call of Advance.
class CheckedEngine::Stretch {
 public:
  Stretch(CheckedEngine& owner, const Request& request, const Control& control, Outcome& outcome);

  // Returns what Advance does.
  double Run();

 private:
  // One batch on the device.
  struct Pass {
    // kTwinned has its labels twice, the second time in reverse order, and so in other lanes.
    enum class Role : uint8_t { kDeliver, kTwinned, kFirstOfTwo, kSecondOfTwo, kKnownWave };
    Role role;
    std::vector<uint64_t> positions;
  };

  [[nodiscard]] bool SuitsTwins() const;
  [[nodiscard]] uint64_t Length() const;
  [[nodiscard]] uint64_t Fillers() const;
  [[nodiscard]] uint64_t BatchLabels() const;
  [[nodiscard]] std::vector<uint64_t> PositionsFrom(uint64_t index, uint64_t count) const;
  [[nodiscard]] std::vector<uint64_t> FirstPassOf(std::vector<uint64_t> positions) const;

  bool AdoptHeadStart();
  void GiveHeadStart();
  void Feed();
  void PlanNext();
  void PlanBatch(std::vector<uint64_t> positions);

  // Returns how long the device took.
  double Collect();
  // Fails unless both lanes of each label agree, and then drops the second.
  void CompareTwins(Pass& pass, std::vector<Hash>& hashes);
  void CompareOpinions(std::span<const uint64_t> positions, std::span<const Hash> hashes) const;
  // The index of a hash that improves on the solution so far, or hashes.size().
  [[nodiscard]] size_t FindSolution(std::span<const Hash> hashes) const;
  void Deliver(std::span<const uint64_t> positions, std::span<const Hash> hashes);

  CheckedEngine& owner_;
  const Request& request_;
  const Control& control_;
  Outcome& outcome_;
  const uint64_t wave_;
  const bool uses_twins_;
  uint64_t next_;
  uint64_t end_;
  uint64_t lanes_unchecked_ = 0;
  std::deque<Pass> planned_;
  std::deque<Pass> in_flight_;
  std::vector<Hash> first_opinion_;
  Stopwatch busy_;
  double fastest_ = 0;
};

CheckedEngine::Stretch::Stretch(CheckedEngine& owner, const Request& request,
                                const Control& control, Outcome& outcome)
    : owner_(owner),
      request_(request),
      control_(control),
      outcome_(outcome),
      wave_(owner.plan().wave()),
      uses_twins_(SuitsTwins()),
      next_(outcome.computed),
      end_(next_ + std::min(request.count - next_, Length())) {}

double CheckedEngine::Stretch::Run() {
  const bool is_long = end_ - next_ >= kWavesOfLongCall * wave_;
  if (!AdoptHeadStart()) owner_.engine_->Abandon(control_);
  control_.Rest(0);
  for (Feed(); !in_flight_.empty(); Feed()) {
    const double seconds = Collect();
    // A throttled device must have nothing queued while it rests.
    control_.Rest(in_flight_.empty() ? seconds : 0);
  }
  if (owner_.head_start_) owner_.head_start_->busy = busy_;
  return is_long ? fastest_ : 0;
}

// On a GPU, a known wave and its memory test take two waves' time. Computing up to one wave twice
// is quicker, and takes no longer at all up to half a wave. With an even number of lanes, no label
// meets its own lane again.
bool CheckedEngine::Stretch::SuitsTwins() const {
  return owner_.plan().is_for_gpu() && !request_.all_or_nothing && !request_.twice &&
         wave_ % 2 == 0 && request_.count <= std::min(wave_, request_.max_batch);
}

// A cancelled call keeps only checked labels, so a long call has an early known wave.
uint64_t CheckedEngine::Stretch::Length() const {
  if (request_.all_or_nothing) return owner_.stretch_of_job();
  const uint64_t batch = std::min(owner_.BatchSize(), request_.max_batch);
  // A batch takes a wave's time, however few labels it has.
  const uint64_t waves = request_.count / std::min(wave_, batch);
  const uint64_t fewest_waves = owner_.plan().is_for_gpu() ? 2 * kWavesOfLongCall : 0;
  const bool is_long = request_.count > 2 * batch && waves >= fewest_waves;
  if (next_ != 0 || !is_long) return owner_.stretch(request_.max_batch);
  return std::min(batch, RoundUp(DivideUp(batch, 2), wave_));
}

// Leading fillers move each label to another lane, and another group if there is one.
uint64_t CheckedEngine::Stretch::Fillers() const {
  if (!request_.twice) return 0;
  return owner_.plan().groups > 1 ? owner_.plan().group_labels() + 1 : 1;
}

uint64_t CheckedEngine::Stretch::BatchLabels() const {
  return std::min(std::max(owner_.BatchSize(), Fillers() + 1) - Fillers(), request_.max_batch);
}

std::vector<uint64_t> CheckedEngine::Stretch::PositionsFrom(uint64_t index, uint64_t count) const {
  std::vector<uint64_t> positions(count);
  if (request_.positions) {
    request_.positions(index, positions);
  } else {
    std::iota(positions.begin(), positions.end(), request_.first + index);
  }
  return positions;
}

std::vector<uint64_t> CheckedEngine::Stretch::FirstPassOf(std::vector<uint64_t> positions) const {
  positions.insert(positions.begin(), Fillers(), 0);
  return positions;
}

bool CheckedEngine::Stretch::AdoptHeadStart() {
  std::optional<HeadStart> head = std::exchange(owner_.head_start_, std::nullopt);
  if (!head || uses_twins_ || head->key != request_.key || head->twice != request_.twice)
    return false;
  const uint64_t count = head->positions.size();
  if (count > request_.count - next_ || head->positions != PositionsFrom(next_, count))
    return false;
  end_ = std::max(end_, next_ + count);
  PlanBatch(std::move(head->positions));
  in_flight_.push_back(std::move(planned_.front()));
  planned_.pop_front();
  busy_ = head->busy;
  return true;
}

void CheckedEngine::Stretch::GiveHeadStart() {
  std::vector<uint64_t> positions;
  if (next_ < request_.count) {
    if (IsComplete(request_, outcome_)) return;
    positions = PositionsFrom(next_, std::min(BatchLabels(), request_.count - next_));
  } else if (request_.upcoming) {
    positions = request_.upcoming(BatchLabels());
  }
  if (positions.empty()) return;
  owner_.engine_->Start(request_.key, FirstPassOf(positions));
  owner_.head_start_ = {
      .key = request_.key, .twice = request_.twice, .positions = std::move(positions)};
}

void CheckedEngine::Stretch::Feed() {
  const size_t depth = control_.throttled() ? 1 : Engine::kDepth;
  while (in_flight_.size() < depth && !owner_.head_start_) {
    if (planned_.empty()) PlanNext();
    if (planned_.empty()) {
      if (!in_flight_.empty() && in_flight_.back().role == Pass::Role::kKnownWave) GiveHeadStart();
      return;
    }
    if (in_flight_.empty()) busy_ = Stopwatch();
    const Pass& pass = in_flight_.emplace_back(std::move(planned_.front()));
    planned_.pop_front();
    const bool is_known_wave = pass.role == Pass::Role::kKnownWave;
    owner_.engine_->Start(is_known_wave ? owner_.inspector_->known_key() : request_.key,
                          pass.positions);
    if (is_known_wave && owner_.tests_memory_) owner_.engine_->TestMemory();
  }
}

void CheckedEngine::Stretch::PlanNext() {
  if (next_ < end_ && !IsComplete(request_, outcome_)) {
    PlanBatch(PositionsFrom(next_, std::min(BatchLabels(), end_ - next_)));
  } else if (owner_.inspector_ && lanes_unchecked_ != 0) {
    const uint64_t lanes = std::min(std::exchange(lanes_unchecked_, 0), wave_);
    planned_.push_back({Pass::Role::kKnownWave, owner_.inspector_->DrawKnownWave(lanes)});
  }
}

void CheckedEngine::Stretch::PlanBatch(std::vector<uint64_t> positions) {
  next_ += positions.size();
  if (uses_twins_) {
    const std::vector twins(positions.rbegin(), positions.rend());
    positions.insert(positions.end(), twins.begin(), twins.end());
    planned_.push_back({Pass::Role::kTwinned, std::move(positions)});
    return;
  }
  lanes_unchecked_ = std::max(lanes_unchecked_, Fillers() + positions.size());
  if (request_.twice) planned_.push_back({Pass::Role::kFirstOfTwo, FirstPassOf(positions)});
  planned_.push_back(
      {request_.twice ? Pass::Role::kSecondOfTwo : Pass::Role::kDeliver, std::move(positions)});
}

double CheckedEngine::Stretch::Collect() {
  std::vector<Hash> hashes = owner_.engine_->Finish(control_);
  const double seconds = std::exchange(busy_, Stopwatch()).seconds();
  Pass pass = std::move(in_flight_.front());
  in_flight_.pop_front();
  if (pass.role == Pass::Role::kKnownWave) {
    owner_.inspector_->CheckKnownWave(pass.positions, hashes, control_);
    return seconds;
  }
  owner_.engine_->RecordSpeed(hashes.size(), seconds);
  if (hashes.size() >= wave_) fastest_ = std::max(fastest_, owner_.labels_per_second());
  if (pass.role == Pass::Role::kTwinned) CompareTwins(pass, hashes);

  if (pass.role == Pass::Role::kFirstOfTwo) {
    first_opinion_ = std::move(hashes);
  } else if (!IsComplete(request_, outcome_)) {
    if (pass.role == Pass::Role::kSecondOfTwo) CompareOpinions(pass.positions, hashes);
    if (owner_.inspector_)
      owner_.inspector_->Sample(request_.key, pass.positions, hashes, seconds, uses_twins_);
    Deliver(pass.positions, hashes);
  }
  return seconds;
}

void CheckedEngine::Stretch::CompareTwins(Pass& pass, std::vector<Hash>& hashes) {
  first_opinion_.assign(hashes.rbegin(), hashes.rend());
  CompareOpinions(pass.positions, hashes);
  hashes.resize(hashes.size() / 2);
  pass.positions.resize(hashes.size());
}

void CheckedEngine::Stretch::CompareOpinions(std::span<const uint64_t> positions,
                                             std::span<const Hash> hashes) const {
  const auto first = std::span(first_opinion_).last(hashes.size());
  const auto differing = std::ranges::mismatch(hashes, first).in1;
  if (differing != hashes.end()) {
    Fail(KILN_ERROR_DEVICE, "two lanes disagree on the label at position {}",
         positions[static_cast<size_t>(differing - hashes.begin())]);
  }
}

size_t CheckedEngine::Stretch::FindSolution(std::span<const Hash> hashes) const {
  const std::optional<Solution>& known = outcome_.solution;
  auto best = hashes.end();
  if (request_.search == Search::kFirst && !known) {
    best = std::ranges::find_if(hashes, [&](const Hash& h) { return h < request_.difficulty; });
  } else if (request_.search == Search::kSmallest) {
    best = std::ranges::min_element(hashes);
    if (*best >= (known ? known->hash : request_.difficulty)) best = hashes.end();
  }
  return static_cast<size_t>(best - hashes.begin());
}

void CheckedEngine::Stretch::Deliver(std::span<const uint64_t> positions,
                                     std::span<const Hash> hashes) {
  if (const size_t i = FindSolution(hashes); i < hashes.size()) {
    if (owner_.inspector_) owner_.inspector_->Confirm(request_.key, positions[i], hashes[i]);
    outcome_.solution = Solution{positions[i], hashes[i]};
    if (IsComplete(request_, outcome_)) hashes = hashes.first(i + 1);
  }
  if (!request_.labels.empty()) {
    PackLabels(hashes, request_.label_bits, outcome_.computed, request_.labels);
  }
  outcome_.computed += hashes.size();
  if (request_.progress) request_.progress(outcome_.computed);
}

double CheckedEngine::Advance(const Request& request, const Control& control, Outcome& outcome) {
  try {
    return Stretch(*this, request, control, outcome).Run();
  } catch (...) {
    head_start_.reset();  // It may have other batches in front of it.
    throw;
  }
}

}  // namespace kiln::impl::post
