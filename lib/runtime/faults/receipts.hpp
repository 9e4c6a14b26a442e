#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <span>
#include <vector>

namespace kiln::impl {

// How the host learns, at its next wait, that queued launches really ran and were right.
//
// Each launch gets a random ticket. Its kernel does a little work whose answer is known, and then
// signs: it adds the ticket to the first word of a small buffer, the ledger. The host keeps the
// same sum. So one word vouches for any number of launches, and neither zeros nor old contents pass
// for it. A kernel may also copy samples of its real work into the rest of the ledger.
//
// This class is the host's side. cl/common/receipts.cl is the device's, and Queue joins the two.
class Receipts {
 public:
  static constexpr uint32_t kLedgerWords = 4096;
  using SampleCheck = std::function<bool(std::span<const uint32_t> sample)>;

  Receipts();

  // Forgets what is pending. Returns the sum with which the ledger must start afresh.
  uint32_t Restart();

  uint32_t NewTicket();
  void Expect(uint32_t ticket, uint32_t signatures);

  // The next sample goes after these.
  [[nodiscard]] uint32_t used_words() const { return used_words_; }
  // For that place, once its launch is queued.
  void ExpectSample(uint32_t words, SampleCheck is_right);

  [[nodiscard]] bool is_pending() const { return is_pending_; }

  // Returns the judge of the ledger's used words, as the work so far leaves them. After that
  // nothing is pending, and samples start at the front again.
  SampleCheck Settle();

 private:
  struct Sample {
    uint32_t offset;
    uint32_t words;
    SampleCheck is_right;
  };

  std::minstd_rand random_;
  uint32_t sum_ = 0;
  bool is_pending_ = false;
  uint32_t used_words_ = 1;
  std::vector<Sample> samples_;
};

}  // namespace kiln::impl
