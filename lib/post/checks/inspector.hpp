// The host's checks on a device's hashes. A wrong one is a KILN_ERROR_DEVICE.
#pragma once

#include <random>
#include <span>
#include <vector>

#include "core/control.hpp"
#include "post/hash.hpp"
#include "post/reference.hpp"

namespace kiln::impl::post {

class Inspector {
 public:
  explicit Inspector(uint32_t n);

  // A known wave is one in which every lane has a known answer. Lanes draw theirs at random, so
  // that lanes which wrongly share scratch memory spoil each other.
  [[nodiscard]] const Key& known_key() const { return known_key_; }
  std::vector<uint64_t> DrawKnownWave(uint64_t lanes);
  void CheckKnownWave(std::span<const uint64_t> positions, std::span<const Hash> hashes,
                      const Control& control);

  // Recomputes random labels of a batch, within a fixed share of the time that it took. If no
  // known wave follows, it takes at least one: twins agree on a device that is wrong in every lane.
  void Sample(const Key& key, std::span<const uint64_t> positions, std::span<const Hash> hashes,
              double batch_seconds, bool lacks_known_wave);

  void Confirm(const Key& key, uint64_t position, const Hash& hash);

 private:
  uint32_t n_;
  Reference reference_;
  std::mt19937_64 random_;
  Key known_key_;
  uint64_t first_known_position_;
  std::vector<Hash> known_answers_;
  double seconds_owed_ = 0;
};

}  // namespace kiln::impl::post
