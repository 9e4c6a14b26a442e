#include "runtime/receipts.hpp"

#include <algorithm>

#include "core/os/system.hpp"

namespace kiln {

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

uint32_t Receipts::PlaceSample(uint32_t words) {
  if (used_words_ + words > kLedgerWords) {
    samples_.clear();
    used_words_ = 1;
  }
  return used_words_;
}

void Receipts::ExpectSample(uint32_t words, SampleCheck is_right) {
  samples_.push_back({.offset = used_words_, .words = words, .is_right = std::move(is_right)});
  used_words_ += words;
}

std::span<std::byte> Receipts::ClearedCopy() {
  copy_.assign(used_words_, 0);
  return std::as_writable_bytes(std::span(copy_));
}

bool Receipts::Settle() {
  const bool is_right =
      copy_.front() == sum_ && std::ranges::all_of(samples_, [&](const Sample& sample) {
        return sample.is_right(std::span(copy_).subspan(sample.offset, sample.words));
      });
  samples_.clear();
  used_words_ = 1;
  is_pending_ = false;
  return is_right;
}

}  // namespace kiln
