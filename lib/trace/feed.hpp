#pragma once

#include <functional>

#include "trace/arguments.hpp"

namespace kiln::impl::trace {

// Brings a request's records to the device, and launches a kernel on each part as it arrives.
class Feed {
 public:
  // The records are on the device already.
  Feed() = default;
  // They are in the host's memory, and go to `copy`.
  Feed(Queue& queue, const Request& request, DeviceMemory& copy);

  // Calls `launch` with parts of `whole`, in which each work-group reads `rows` records.
  void Run(const Grid& whole, uint64_t rows, const std::function<void(const Grid&)>& launch) const;

 private:
  void Send(const Queue::WriteOptions& options) const;

  Queue* queue_ = nullptr;  // Null if nothing is left to send.
  const Request* request_ = nullptr;
  DeviceMemory* copy_ = nullptr;
};

}  // namespace kiln::impl::trace
