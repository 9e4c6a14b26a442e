#pragma once

#include <functional>
#include <random>
#include <span>
#include <vector>

#include "runtime/work/staging.hpp"

namespace kiln::impl {

// How the host learns, at its next wait, that queued launches really ran and were right.
//
// Each launch gets a random ticket. Its kernel works out a known answer, and then signs a receipt:
// it adds the ticket to the first word of a small buffer, the ledger. The host keeps the same sum.
// So one word vouches for any number of launches, and neither zeros nor old contents pass for it. A
// kernel may also copy samples of its real work into the rest of the ledger.
//
// This class is the host's side, and cl/common/receipts.cl is the device's.
class Ledger {
 public:
  using SampleCheck = std::function<bool(std::span<const uint32_t> sample)>;

  Ledger(const Provider& provider, InFlight& work, Staging& staging);

  // The buffer that kernels sign in.
  DeviceMemory& memory();

  uint32_t NewTicket();
  void ExpectSignatures(uint32_t ticket, uint32_t count);

  // Returns the word at which the next launch may leave a sample of this size. Call ExpectSample
  // once that launch is queued.
  uint32_t PlaceSample(uint32_t words);
  void ExpectSample(uint32_t words, SampleCheck is_right);
  // Has the device copy some bytes of `source` into the ledger, to show that an upload arrived.
  void ExpectEcho(const DeviceMemory& source, uint64_t offset, std::span<const std::byte> expected);

  // Has the ledger read and judged once the work so far is done. The wait for that work then throws
  // KILN_ERROR_DEVICE if it is wrong.
  void Collect();
  // Drops what is expected, after a failure that has been reported.
  void Forget();

  [[nodiscard]] bool is_pending() const { return is_pending_; }

 private:
  struct Sample {
    uint32_t offset;
    uint32_t words;
    SampleCheck is_right;
  };

  const Provider& provider_;
  InFlight& work_;
  Staging& staging_;
  std::shared_ptr<DeviceMemory> memory_;
  std::minstd_rand random_;
  bool is_open_ = false;  // Whether the device's sum has been set to ours.
  bool is_pending_ = false;
  uint32_t sum_ = 0;
  uint32_t used_words_ = 1;
  std::vector<Sample> samples_;
};

}  // namespace kiln::impl
