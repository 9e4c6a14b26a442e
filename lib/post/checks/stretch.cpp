#include "post/checks/stretch.hpp"

#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "post/packing.hpp"

namespace kiln::post {
namespace {

// Label i of a batch goes to lane i, and so on round.
template <typename T>
void RecordByLane(std::span<const T> batch, uint64_t wave, std::vector<T>& latest) {
  latest.resize(std::max<uint64_t>(latest.size(), std::min<uint64_t>(batch.size(), wave)));
  for (size_t i = batch.size() - std::min<uint64_t>(batch.size(), wave); i < batch.size(); ++i) {
    latest[i % wave] = batch[i];
  }
}

}  // namespace

CheckedEngine::Stretch::Stretch(CheckedEngine& owner, const Request& request,
                                const Control& control, Outcome& outcome)
    : owner_(owner),
      request_(request),
      control_(control),
      outcome_(outcome),
      wave_(owner.plan().wave()),
      uses_twins_(owner.twins_ && !request.all_or_nothing && !request.twice &&
                  request.count < Twins::kWavesOfLongCall * wave_),
      next_(outcome.computed),
      end_(next_ + std::min(request.count - next_, Length())) {}

double CheckedEngine::Stretch::Run() {
  const bool is_long = end_ - next_ >= Twins::kWavesOfLongCall * wave_;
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

// A cancelled call keeps only audited labels, so a long call has an early audit.
uint64_t CheckedEngine::Stretch::Length() const {
  const uint64_t batch = std::min(owner_.BatchSize(), request_.max_batch);
  // A batch takes a wave's time, however few labels it has.
  const uint64_t waves = request_.count / std::min(wave_, batch);
  const uint64_t fewest_waves = owner_.twins_ ? 2 * Twins::kWavesOfLongCall : 0;
  const bool is_long = request_.count > 2 * batch && waves >= fewest_waves;
  if (next_ != 0 || request_.all_or_nothing || !is_long) return owner_.stretch(request_.max_batch);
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
      if (!in_flight_.empty() && in_flight_.back().role == Pass::Role::kAudit) GiveHeadStart();
      return;
    }
    if (in_flight_.empty()) busy_ = Stopwatch();
    const Pass& pass = in_flight_.emplace_back(std::move(planned_.front()));
    planned_.pop_front();
    const bool is_audit = pass.role == Pass::Role::kAudit;
    owner_.engine_->Start(is_audit ? owner_.inspector_->audit_key() : request_.key, pass.positions);

    const bool is_last = planned_.empty() && lanes_unaudited_ == 0;
    const bool is_due =
        request_.all_or_nothing || 2 * owner_.waves_untested_ >= kWavesBetweenAudits;
    if (is_last && is_due && owner_.tests_memory_) {
      owner_.engine_->TestMemory();
      owner_.waves_untested_ = 0;
    }
  }
}

void CheckedEngine::Stretch::PlanNext() {
  if (next_ < end_ && !IsComplete(request_, outcome_)) {
    PlanBatch(PositionsFrom(next_, std::min(BatchLabels(), end_ - next_)));
  } else if (owner_.inspector_ && lanes_unaudited_ != 0) {
    const uint64_t lanes = std::min(std::exchange(lanes_unaudited_, 0), wave_);
    planned_.push_back({Pass::Role::kAudit, owner_.inspector_->DrawAudit(lanes)});
  }
}

void CheckedEngine::Stretch::PlanBatch(std::vector<uint64_t> positions) {
  next_ += positions.size();
  owner_.waves_untested_ += DivideUp(positions.size(), wave_);
  lanes_unaudited_ = std::max(lanes_unaudited_, Fillers() + positions.size());
  if (request_.twice) planned_.push_back({Pass::Role::kFirstOfTwo, FirstPassOf(positions)});
  planned_.push_back(
      {request_.twice ? Pass::Role::kSecondOfTwo : Pass::Role::kDeliver, std::move(positions)});
  if (uses_twins_ && owner_.twins_) PlanTwins(planned_.back(), *owner_.twins_);
}

void CheckedEngine::Stretch::PlanTwins(Pass& pass, Twins& twins) {
  RecordByLane<uint64_t>(pass.positions, wave_, latest_positions_);
  if (next_ < request_.count) return;
  pass.twinned_lanes =
      twins.Choose(request_.count, latest_positions_.size(), pass.positions.size());
  for (const uint64_t lane : pass.twinned_lanes) pass.positions.push_back(latest_positions_[lane]);
  lanes_unaudited_ = twins.is_overdue() ? wave_ : 0;
}

double CheckedEngine::Stretch::Collect() {
  std::vector<Hash> hashes = owner_.engine_->Finish(control_);
  const double seconds = std::exchange(busy_, Stopwatch()).seconds();
  const Pass pass = std::move(in_flight_.front());
  in_flight_.pop_front();
  if (pass.role == Pass::Role::kAudit) {
    owner_.inspector_->CheckAudit(pass.positions, hashes, control_);
    if (owner_.twins_) owner_.twins_->CountAudit(hashes.size());
    return seconds;
  }
  owner_.engine_->RecordSpeed(hashes.size(), seconds);
  if (hashes.size() >= wave_) fastest_ = std::max(fastest_, owner_.labels_per_second());
  if (uses_twins_) CompareTwins(pass, hashes);
  hashes.resize(hashes.size() - pass.twinned_lanes.size());

  if (pass.role == Pass::Role::kFirstOfTwo) {
    first_opinion_ = std::move(hashes);
  } else if (!IsComplete(request_, outcome_)) {
    if (pass.role == Pass::Role::kSecondOfTwo) CompareOpinions(pass.positions, hashes);
    if (owner_.inspector_) owner_.inspector_->Sample(request_.key, pass.positions, hashes, seconds);
    Deliver(pass.positions, hashes);
  }
  return seconds;
}

void CheckedEngine::Stretch::CompareTwins(const Pass& pass, std::span<const Hash> hashes) {
  const size_t labels = hashes.size() - pass.twinned_lanes.size();
  RecordByLane(hashes.first(labels), wave_, latest_hashes_);
  for (size_t i = labels; i < hashes.size(); ++i) {
    if (hashes[i] != latest_hashes_[pass.twinned_lanes[i - labels]]) {
      Fail(KILN_ERROR_DEVICE, "two lanes disagree on the label at position {}", pass.positions[i]);
    }
  }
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

}  // namespace kiln::post
