#include "runtime/faults/ledger.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/os/system.hpp"

namespace kiln::impl {
namespace {

constexpr uint32_t kLedgerWords = 4096;

}  // namespace

Ledger::Ledger(const Provider& provider, InFlight& work, Staging& staging)
    : provider_(provider),
      work_(work),
      staging_(staging),
      random_(static_cast<uint32_t>(RandomSeed())) {}

DeviceMemory& Ledger::memory() {
  if (!memory_) memory_ = work_.backend().Allocate(sizeof(uint32_t) * kLedgerWords);
  if (!is_open_) {
    sum_ = NewTicket();
    staging_.Write(work_, *memory_, std::as_bytes(std::span(&sum_, 1)));
    is_open_ = true;
  }
  return *memory_;
}

// A ticket is odd, so that no wrong count of signatures gives the right sum.
uint32_t Ledger::NewTicket() { return (2 * static_cast<uint32_t>(random_())) + 1; }

void Ledger::ExpectSignatures(uint32_t ticket, uint32_t count) {
  sum_ += ticket * count;
  is_pending_ = true;
}

uint32_t Ledger::PlaceSample(uint32_t words) {
  if (used_words_ + words > kLedgerWords) Collect();
  return used_words_;
}

void Ledger::ExpectSample(uint32_t words, SampleCheck is_right) {
  samples_.push_back({.offset = used_words_, .words = words, .is_right = std::move(is_right)});
  used_words_ += words;
  is_pending_ = true;
}

void Ledger::ExpectEcho(const DeviceMemory& source, uint64_t offset,
                        std::span<const std::byte> expected) {
  const auto words = static_cast<uint32_t>(DivideUp(expected.size(), sizeof(uint32_t)));
  const uint64_t place = sizeof(uint32_t) * PlaceSample(words);
  DeviceMemory& ledger = memory();
  work_.Begin(&ledger).Copy(source, offset, ledger, place, expected.size());
  ExpectSample(words, [bytes = std::vector(expected.begin(), expected.end())](auto echo) {
    return std::memcmp(echo.data(), bytes.data(), bytes.size()) == 0;
  });
}

void Ledger::Collect() {
  const Staging::Slice copy =
      staging_.StartRead(work_, memory(), 0, sizeof(uint32_t) * used_words_, std::byte{0});
  const std::span words(reinterpret_cast<const uint32_t*>(copy.bytes.data()), used_words_);
  work_.WhenDone([&provider = provider_, words, sum = sum_, samples = std::exchange(samples_, {})] {
    const auto is_right = [&](const Sample& sample) {
      return sample.is_right(words.subspan(sample.offset, sample.words));
    };
    if (words.front() == sum && std::ranges::all_of(samples, is_right)) return;
    Fail(KILN_ERROR_DEVICE,
         "{} skipped queued work, or got it wrong. Distrust whatever it has written since the last "
         "call that waited",
         provider.title());
  });
  used_words_ = 1;
  is_pending_ = false;
}

void Ledger::Forget() {
  samples_.clear();
  used_words_ = 1;
  is_pending_ = false;
  is_open_ = false;
}

}  // namespace kiln::impl
