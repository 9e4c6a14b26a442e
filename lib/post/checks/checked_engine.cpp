#include "post/checks/checked_engine.hpp"

#include <algorithm>
#include <deque>
#include <numeric>

#include "core/error.hpp"
#include "core/sizes.hpp"
#include "post/packing.hpp"
#include "post/plan/programs.hpp"

namespace kiln::post {
namespace {

// Long enough to hide launches, the idle tail of a batch and a sample; short enough for progress.
constexpr double kBatchSeconds = 0.25;

// An audit takes one wave's time, and about two with a GPU's memory test.
constexpr uint64_t kWavesBetweenAudits = 128;
constexpr uint64_t kBatchesBetweenAudits = 4;

}  // namespace

// The state of one call of Advance.
class CheckedEngine::Stretch {
 public:
  Stretch(CheckedEngine& owner, const Request& request, const Control& control, Outcome& outcome)
      : owner_(owner),
        request_(request),
        control_(control),
        outcome_(outcome),
        next_(outcome.computed),
        end_(next_ + std::min(request.count - next_, Length(owner, request, next_))) {}

  void Run() {
    control_.Rest(0);
    for (Feed(); !in_flight_.empty(); Feed()) {
      const double seconds = Collect();
      // A throttled device must have nothing queued while it rests.
      control_.Rest(in_flight_.empty() ? seconds : 0);
    }
  }

 private:
  // A cancelled call keeps only audited labels, so a long call has an early audit.
  static uint64_t Length(const CheckedEngine& owner, const Request& request, uint64_t done) {
    const uint64_t batch = std::min(owner.BatchSize(), request.max_batch);
    const bool early = done == 0 && !request.all_or_nothing && request.count > 2 * batch;
    return early ? std::min(batch, RoundUp(DivideUp(batch, 2), owner.plan().wave()))
                 : owner.stretch(request.max_batch);
  }

  void Feed() {
    const size_t depth = control_.throttled() ? 1 : Engine::kDepth;
    while (in_flight_.size() < depth) {
      if (planned_.empty()) PlanNext();
      if (planned_.empty()) return;
      if (in_flight_.empty()) busy_ = Stopwatch();
      const Pass& pass = in_flight_.emplace_back(std::move(planned_.front()));
      planned_.pop_front();
      const bool audit = pass.role == Pass::Role::kAudit;
      owner_.engine_->Start(audit ? owner_.inspector_->audit_key() : request_.key, pass.positions);
      if (audit && (request_.all_or_nothing || 2 * owner_.waves_untested_ >= kWavesBetweenAudits)) {
        owner_.engine_->TestMemory();
        owner_.waves_untested_ = 0;
      }
    }
  }

  void PlanNext() {
    if (next_ < end_ && !IsComplete(request_, outcome_)) {
      PlanBatch();
    } else if (owner_.inspector_ && lanes_unaudited_ != 0) {
      const uint64_t lanes = std::min(std::exchange(lanes_unaudited_, 0), owner_.plan().wave());
      planned_.push_back({Pass::Role::kAudit, owner_.inspector_->DrawAudit(lanes)});
    }
  }

  void PlanBatch() {
    // Leading fillers move each label to another lane, and another group if there is one.
    const Plan& plan = owner_.plan();
    const uint64_t shift = plan.groups > 1 ? plan.group_labels() + 1 : 1;
    const uint64_t fillers = request_.twice ? shift : 0;
    const uint64_t size = std::max(owner_.BatchSize(), fillers + 1) - fillers;
    std::vector<uint64_t> positions(std::min({size, end_ - next_, request_.max_batch}));
    if (request_.list != nullptr) {
      std::copy_n(request_.list + next_, positions.size(), positions.begin());
    } else {
      std::iota(positions.begin(), positions.end(), request_.first + next_);
    }
    next_ += positions.size();
    owner_.waves_untested_ += DivideUp(positions.size(), plan.wave());
    lanes_unaudited_ = std::max(lanes_unaudited_, fillers + positions.size());
    if (request_.twice) {
      planned_.push_back({Pass::Role::kFirstOfTwo, positions});
      planned_.back().positions.insert(planned_.back().positions.begin(), fillers, 0);
    }
    planned_.push_back(
        {request_.twice ? Pass::Role::kSecondOfTwo : Pass::Role::kDeliver, std::move(positions)});
  }

  // Returns how long the device took.
  double Collect() {
    std::vector<Hash> hashes = owner_.engine_->Finish(control_);
    const double seconds = std::exchange(busy_, Stopwatch()).seconds();
    const Pass pass = std::move(in_flight_.front());
    in_flight_.pop_front();
    if (pass.role == Pass::Role::kAudit) {
      owner_.inspector_->CheckAudit(pass.positions, hashes, control_);
      return seconds;
    }
    owner_.RecordSpeed(hashes.size(), seconds);
    if (pass.role == Pass::Role::kFirstOfTwo) {
      first_opinion_ = std::move(hashes);
    } else if (!IsComplete(request_, outcome_)) {
      if (pass.role == Pass::Role::kSecondOfTwo) CompareOpinions(pass.positions, hashes);
      if (owner_.inspector_)
        owner_.inspector_->Sample(request_.key, pass.positions, hashes, seconds);
      Deliver(pass.positions, hashes);
    }
    return seconds;
  }

  void CompareOpinions(std::span<const uint64_t> positions, std::span<const Hash> hashes) const {
    const auto first = std::span(first_opinion_).last(hashes.size());
    const auto differing = std::ranges::mismatch(hashes, first).in1;
    if (differing != hashes.end()) {
      Fail(KILN_ERROR_DEVICE, "two lanes disagree on the label at position {}",
           positions[static_cast<size_t>(differing - hashes.begin())]);
    }
  }

  // The index of a hash that improves on the solution so far, or hashes.size().
  [[nodiscard]] size_t FindSolution(std::span<const Hash> hashes) const {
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

  void Deliver(std::span<const uint64_t> positions, std::span<const Hash> hashes) {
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

  CheckedEngine& owner_;
  const Request& request_;
  const Control& control_;
  Outcome& outcome_;
  uint64_t next_;
  uint64_t end_;
  uint64_t lanes_unaudited_ = 0;
  std::deque<Pass> planned_;
  std::deque<Pass> in_flight_;
  std::vector<Hash> first_opinion_;
  Stopwatch busy_;
};

CheckedEngine::CheckedEngine(const Context& context, const Plan& plan, const Control& control,
                             uint64_t fewest_audited) {
  if (plan.shape->kind == ShapeKind::kHost) {
    engine_ = MakeHostEngine(plan);
    return;
  }
  inspector_ = std::make_unique<Inspector>(plan.n);
  context.crash_guard().Run(SpecOf(context.provider(), plan), plan.Text(), [&] {
    engine_ = MakeDeviceEngine(context, plan);
    FirstAudit(std::clamp(fewest_audited, plan.wave(), engine_->max_batch()), control);
  });
}

void CheckedEngine::FirstAudit(uint64_t labels, const Control& control) {
  Inspector& inspector = *inspector_;
  const std::vector<uint64_t> positions = inspector.DrawAudit(labels);
  const Stopwatch stopwatch;
  engine_->Start(inspector.audit_key(), positions);
  engine_->TestMemory();
  const std::vector<Hash> hashes = engine_->Finish(control);
  RecordSpeed(hashes.size(), stopwatch.seconds());
  inspector.CheckAudit(positions, hashes, control);
}

uint64_t CheckedEngine::stretch(uint64_t max_batch) const {
  return std::max(kWavesBetweenAudits * plan().wave(),
                  kBatchesBetweenAudits * std::min(BatchSize(), max_batch));
}

void CheckedEngine::Advance(const Request& request, const Control& control, Outcome& outcome) {
  engine_->Abandon(control);
  Stretch(*this, request, control, outcome).Run();
}

bool CheckedEngine::IsComplete(const Request& request, const Outcome& outcome) {
  return outcome.computed == request.count ||
         (request.search == Search::kFirst && request.labels.empty() && outcome.solution);
}

uint64_t CheckedEngine::BatchSize() const {
  const uint64_t wave = plan().wave();
  const auto labels = static_cast<uint64_t>(rate_ * kBatchSeconds);
  return std::clamp(RoundUp(labels, wave), wave, engine_->max_batch());
}

void CheckedEngine::RecordSpeed(uint64_t labels, double seconds) {
  // A batch that ended while the host was busy or paused seems to have taken no time.
  constexpr double kFastestGrowth = 4;
  const double measured = static_cast<double>(RoundUp(labels, plan().wave())) / (seconds + 1e-6);
  rate_ = rate_ == 0 ? measured : std::min(measured, kFastestGrowth * rate_);
}

}  // namespace kiln::post
