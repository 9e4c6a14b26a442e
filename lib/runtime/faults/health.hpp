#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>

#include "kiln/failure.hpp"

namespace kiln::impl {

// A context's record of its device, for every family: three faults drop the device for good, and
// enough clean work in between forgives them. Any thread may use it.
class Health {
 public:
  // `title` names the device in messages.
  explicit Health(std::string title) : title_(std::move(title)) {}

  void CountFault(const std::string& reason);
  // A KILN_ERROR_DEVICE is a fault, and a Hang also drops the device. Other failures are neither.
  void Count(const Failure& failure);
  // Counts a stretch of labels, or a call, that had no fault. Returns how many faults it forgave.
  unsigned CountCleanWork();
  void Drop(const std::string& reason);

  // Throws KILN_ERROR_DEVICE once the device has been dropped.
  void RequireInService() const;

  [[nodiscard]] bool is_dropped() const { return is_dropped_; }
  // The faults that are not forgiven yet.
  [[nodiscard]] unsigned faults() const { return faults_; }
  [[nodiscard]] uint64_t faults_ever() const { return faults_ever_; }

 private:
  std::string title_;
  mutable std::mutex mutex_;  // Guards every change, and the reason.
  std::atomic<unsigned> faults_ = 0;
  std::atomic<uint64_t> faults_ever_ = 0;
  std::atomic<bool> is_dropped_ = false;
  unsigned clean_work_ = 0;
  std::string last_reason_;
};

}  // namespace kiln::impl
