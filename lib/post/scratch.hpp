#pragma once

#include <memory>
#include <vector>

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

}  // namespace kiln::impl::post
