#include <atomic>
#include <deque>

#include "core/parallel.hpp"
#include "post/engine.hpp"
#include "post/reference.hpp"

namespace kiln::impl::post {
namespace {

class HostEngine final : public Engine {
 public:
  explicit HostEngine(const Plan& plan) : Engine(plan), hashers_(plan.groups, Reference(plan.n)) {}

  void Start(const Key& key, std::span<const uint64_t> positions) override {
    batches_.push_back({key, {positions.begin(), positions.end()}});
  }

  std::vector<Hash> Finish(const Control& control) override {
    const Batch batch = std::move(batches_.front());
    batches_.pop_front();
    std::vector<Hash> hashes(batch.positions.size());
    std::atomic<size_t> next = 0;
    ParallelFor(std::min(hashers_.size(), hashes.size()), 1, [&](uint64_t hasher) {
      for (size_t i = next++; i < hashes.size() && !control.cancelled(); i = next++) {
        hashes[i] = hashers_[hasher](batch.key, batch.positions[i]);
      }
    });
    control.ThrowIfCancelled();
    return hashes;
  }

  void Abandon(const Control& /*control*/) override { batches_.clear(); }

 private:
  struct Batch {
    Key key;
    std::vector<uint64_t> positions;
  };

  std::vector<Reference> hashers_;
  std::deque<Batch> batches_;
};

}  // namespace

std::unique_ptr<Engine> MakeHostEngine(const Plan& plan) {
  return std::make_unique<HostEngine>(plan);
}

}  // namespace kiln::impl::post
