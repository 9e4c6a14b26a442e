#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/control.hpp"
#include "core/error.hpp"
#include "post/hash.hpp"
#include "post/plan/plan.hpp"
#include "runtime/context.hpp"

namespace kiln::impl::post {

// A connection to the device, with scratch and staging memory. Labels do not use the context's
// queue, so that they can start afresh after a fault. The tuner's engines use one in turn, since
// making it takes a large card longer than a trial does.
class Scratch {
 public:
  // Buffers that are larger than a plan needs are kept while all of them fit in `budget`.
  explicit Scratch(uint64_t budget = 0) : budget_(budget) {}

  // Connects, unless it is connected through the plan's API.
  Backend& Connect(const Context& context, const Plan& plan);
  // Makes buffers of at least these sizes. New ones are zeroed, so a shortage shows at the next
  // wait.
  void Provide(std::span<const uint64_t> sizes);

  [[nodiscard]] Staging& staging() { return staging_; }
  [[nodiscard]] const DeviceMemory* buffer(size_t index) const {
    return buffers_[index].memory.get();
  }

 private:
  struct Held {
    std::unique_ptr<DeviceMemory> memory;
    uint64_t size = 0;
  };

  uint64_t budget_;
  Api api_ = Api::kOpenCl;
  std::unique_ptr<Backend> backend_;
  std::vector<Held> buffers_;
  Staging staging_;
};

// Runs one plan. Label i of a batch goes to lane i of the scratch, and so on round.
class Engine : public Resource {
 public:
  // How many batches may be in flight. With two, the device works while the host checks.
  static constexpr size_t kDepth = 2;

  explicit Engine(const Plan& plan) : plan_(plan) {}

  [[nodiscard]] const Plan& plan() const { return plan_; }
  // A whole number of waves, since a GPU needs several for a batch that hides the host's checks. A
  // batch may have one more.
  [[nodiscard]] uint64_t max_batch() const {
    return std::max<uint64_t>(8, (1 << 15) / plan_.wave()) * plan_.wave();
  }

  // The rate tells how long is too long to wait. It is 0 until the owner has timed a batch.
  [[nodiscard]] double labels_per_second() const { return rate_; }
  void RecordSpeed(uint64_t labels, double seconds) {
    // A batch that ended while the host was busy or paused seems to have taken no time.
    constexpr double kFastestGrowth = 4;
    const double measured = static_cast<double>(RoundUp(labels, plan_.wave())) / (seconds + 1e-6);
    rate_ = rate_ == 0 ? measured : std::min(measured, kFastestGrowth * rate_);
  }

  virtual void Start(const Key& key, std::span<const uint64_t> positions) = 0;
  // Has the latest batch end with a test of the scratch that it used. Its labels read only part of
  // that memory, and would often miss a stuck bit.
  virtual void TestMemory() {}
  // The hashes of the oldest batch. After an exception, call Abandon before Start.
  virtual std::vector<Hash> Finish(const Control& control) = 0;
  // Forgets the batches in flight, waiting for them if they cannot be stopped.
  virtual void Abandon(const Control& control) = 0;

 private:
  Plan plan_;
  double rate_ = 0;
};

std::unique_ptr<Engine> MakeHostEngine(const Plan& plan);
std::unique_ptr<Engine> MakeDeviceEngine(const Context& context, const Plan& plan,
                                         const std::shared_ptr<Scratch>& scratch);

}  // namespace kiln::impl::post
