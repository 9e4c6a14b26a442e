#include "trace/feed.hpp"

namespace kiln::impl::trace {

Feed::Feed(Queue& queue, const Request& request, DeviceMemory& copy)
    : queue_(&queue), request_(&request), copy_(&copy) {
  if (queue.context().provider().has_bus()) return;
  // There is nothing to overlap, and a copy in place would wait for any work that came before it.
  Send({});
  queue_ = nullptr;
}

void Feed::Run(const Grid& whole, uint64_t rows,
               const std::function<void(const Grid&)>& launch) const {
  uint64_t launched = 0;
  const auto launch_up_to = [&](uint64_t end) {
    if (end == launched) return;
    Grid part = whole;
    part.first_group = std::exchange(launched, end);
    part.groups = end - part.first_group;
    part.core_seconds *= static_cast<double>(part.groups) / static_cast<double>(whole.groups);
    launch(part);
  };
  const auto launch_what_has_arrived = [&](uint64_t sent) {
    // With fewer work-groups, a launch would leave compute units idle.
    const uint64_t fewest = uint64_t{2} * queue_->context().provider().compute_units;
    const uint64_t arrived = sent / request_->record_bytes() / rows;
    if (arrived >= launched + fewest) launch_up_to(arrived);
  };
  if (queue_ != nullptr) Send({.meanwhile = launch_what_has_arrived});
  launch_up_to(whole.groups);
}

// A trace into a buffer is only queued, so it must not wait for earlier work.
void Feed::Send(const Queue::WriteOptions& options) const {
  const std::span records = request_->records.host_bytes();
  if (request_->output.device == nullptr) {
    queue_->Write(*copy_, 0, records, options);
  } else {
    queue_->Upload(*copy_, records, options);
  }
}

}  // namespace kiln::impl::trace
