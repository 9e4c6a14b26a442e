#include "runtime/faults/receipts.hpp"

#include <algorithm>
#include <utility>

#include "core/os/system.hpp"

namespace kiln::impl {

Receipts::Receipts() : random_(static_cast<uint32_t>(RandomSeed())) {}

uint32_t Receipts::Restart() {
  samples_.clear();
  used_words_ = 1;
  is_pending_ = false;
  sum_ = NewTicket();
  return sum_;
}

// Odd, so that no wrong count of signatures gives the right sum.
uint32_t Receipts::NewTicket() { return (2 * static_cast<uint32_t>(random_())) + 1; }

void Receipts::Expect(uint32_t ticket, uint32_t signatures) {
  sum_ += ticket * signatures;
  is_pending_ = true;
}

void Receipts::ExpectSample(uint32_t words, SampleCheck is_right) {
  samples_.push_back({.offset = used_words_, .words = words, .is_right = std::move(is_right)});
  used_words_ += words;
  is_pending_ = true;
}

Receipts::SampleCheck Receipts::Settle() {
  used_words_ = 1;
  is_pending_ = false;
  return [sum = sum_, samples = std::exchange(samples_, {})](std::span<const uint32_t> ledger) {
    return ledger.front() == sum && std::ranges::all_of(samples, [&](const Sample& sample) {
             return sample.is_right(ledger.subspan(sample.offset, sample.words));
           });
  };
}

}  // namespace kiln::impl
