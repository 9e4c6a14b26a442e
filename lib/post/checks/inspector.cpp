#include "post/checks/checked_engine.hpp"

#include <algorithm>

#include "core/clock.hpp"
#include "core/error.hpp"
#include "core/os/system.hpp"

namespace kiln::impl::post {
namespace {

// The share of one core's time that goes into samples.
constexpr double kSamplingShare = 0.012;

// Above this N, one sample takes more than its share of a batch, and batches take turns.
constexpr uint32_t kLargestNSampledInEveryBatch = 16384;

uint64_t KnownAnswerCount(uint32_t n) { return std::clamp(65536U / n, 2U, 8U); }

}  // namespace

Inspector::Inspector(uint32_t n)
    : n_(n), reference_(n), random_(RandomSeed()), first_known_position_(random_() / 2) {
  const auto random_byte = [&] { return static_cast<uint8_t>(random_()); };
  std::ranges::generate(known_key_.id, random_byte);
  std::ranges::generate(known_key_.salt, random_byte);
}

std::vector<uint64_t> Inspector::DrawKnownWave(uint64_t lanes) {
  std::vector<uint64_t> positions(lanes);
  for (uint64_t lane = 0; lane < lanes; ++lane) {
    positions[lane] = first_known_position_ + (lane % KnownAnswerCount(n_));
  }
  std::ranges::shuffle(positions, random_);
  return positions;
}

void Inspector::CheckKnownWave(std::span<const uint64_t> positions, std::span<const Hash> hashes,
                               const Control& control) {
  while (known_answers_.size() < KnownAnswerCount(n_)) {
    control.ThrowIfCancelled();
    known_answers_.push_back(reference_(known_key_, first_known_position_ + known_answers_.size()));
  }
  for (size_t lane = 0; lane < hashes.size(); ++lane) {
    if (hashes[lane] != known_answers_[positions[lane] - first_known_position_]) {
      Fail(KILN_ERROR_DEVICE, "lane {} of {} fails a known answer at N={}", lane, hashes.size(),
           n_);
    }
  }
}

void Inspector::Sample(const Key& key, std::span<const uint64_t> positions,
                       std::span<const Hash> hashes, double batch_seconds, bool lacks_known_wave) {
  // Neither a batch that sat through a pause nor a run of tiny ones counts in full.
  constexpr double kLongestBatch = 2;
  constexpr double kLongestDebt = 1;
  seconds_owed_ += kSamplingShare * std::min(batch_seconds, kLongestBatch);
  bool obliged = lacks_known_wave || n_ <= kLargestNSampledInEveryBatch;
  for (size_t taken = 0; (obliged || seconds_owed_ > 0) && taken < hashes.size(); ++taken) {
    const Stopwatch stopwatch;
    const size_t i = random_() % hashes.size();
    Confirm(key, positions[i], hashes[i]);
    seconds_owed_ -= stopwatch.seconds();
    obliged = false;
  }
  seconds_owed_ = std::clamp(seconds_owed_, -kLongestDebt, 0.0);
}

void Inspector::Confirm(const Key& key, uint64_t position, const Hash& hash) {
  if (reference_(key, position) != hash) {
    Fail(KILN_ERROR_DEVICE, "the label at position {} differs from the host's", position);
  }
}

}  // namespace kiln::impl::post
