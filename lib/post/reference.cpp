#include "post/reference.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstring>
#include <deque>
#include <span>

#include "core/parallel.hpp"
#include "post/engine.hpp"

namespace kiln::impl::post {
namespace {

// Keccak-512 as submitted to NIST. SHA3-512 pads differently, and gives other bytes.
class Keccak512 {
 public:
  static constexpr size_t kRate = 72;
  using Digest = std::array<uint8_t, 64>;

  Keccak512& Absorb(std::span<const uint8_t> bytes);
  Digest Finish();

 private:
  void XorByte(size_t index, uint8_t byte);
  void Permute();

  std::array<uint64_t, 25> lanes_{};
  size_t filled_ = 0;
};

constexpr size_t kRounds = 24;

// The specification's shift register, run at compile time.
constexpr auto kRoundConstants = [] {
  std::array<uint64_t, kRounds> constants{};
  unsigned bits = 1;
  for (uint64_t& constant : constants) {
    for (unsigned j = 0; j < 7; ++j) {
      constant |= uint64_t{bits & 1} << ((1U << j) - 1);
      bits = ((bits << 1) ^ ((bits >> 7) * 0x71)) & 0xff;
    }
  }
  return constants;
}();

// How far lane x + 5 y is rotated.
constexpr std::array<int, 25> kRotations{0,  1,  62, 28, 27, 36, 44, 6,  55, 20, 3,  10, 43,
                                         25, 39, 41, 45, 15, 21, 8,  18, 2,  61, 56, 14};

Keccak512& Keccak512::Absorb(std::span<const uint8_t> bytes) {
  for (const uint8_t byte : bytes) {
    XorByte(filled_, byte);
    if (++filled_ == kRate) {
      Permute();
      filled_ = 0;
    }
  }
  return *this;
}

Keccak512::Digest Keccak512::Finish() {
  XorByte(filled_, 0x01);
  XorByte(kRate - 1, 0x80);
  Permute();
  Digest digest{};
  std::memcpy(digest.data(), lanes_.data(), digest.size());
  return digest;
}

void Keccak512::XorByte(size_t index, uint8_t byte) {
  lanes_[index / 8] ^= uint64_t{byte} << (index % 8 * 8);
}

void Keccak512::Permute() {
  for (const uint64_t round_constant : kRoundConstants) {
    std::array<uint64_t, 5> parity{};
#pragma GCC unroll 25
    for (size_t i = 0; i < 25; ++i) parity[i % 5] ^= lanes_[i];

    std::array<uint64_t, 25> moved{};
#pragma GCC unroll 25
    for (size_t i = 0; i < 25; ++i) {
      const size_t x = i % 5;
      const size_t y = i / 5;
      const uint64_t theta = parity[(x + 4) % 5] ^ std::rotl(parity[(x + 1) % 5], 1);
      moved[y + (5 * ((2 * x + 3 * y) % 5))] = std::rotl(lanes_[i] ^ theta, kRotations[i]);
    }

#pragma GCC unroll 25
    for (size_t i = 0; i < 25; ++i) {
      const size_t row = i - (i % 5);
      lanes_[i] = moved[i] ^ (~moved[row + ((i + 1) % 5)] & moved[row + ((i + 2) % 5)]);
    }
    lanes_[0] ^= round_constant;
  }
}

// The password is exactly one block of the sponge, so HMAC neither hashes nor pads it.
Keccak512 Keyed(Password password, uint8_t pad) {
  static_assert(sizeof password == Keccak512::kRate);
  for (uint8_t& byte : password) byte ^= pad;
  return Keccak512().Absorb(password);
}

// One block of PBKDF2 with one iteration: HMAC(password, salt || big-endian number).
Keccak512::Digest Pbkdf2(const Password& password, std::span<const uint8_t> salt, uint8_t number) {
  const std::array<uint8_t, 4> suffix{0, 0, 0, number};
  const Keccak512::Digest inner = Keyed(password, 0x36).Absorb(salt).Absorb(suffix).Finish();
  return Keyed(password, 0x5c).Absorb(inner).Finish();
}

void QuarterRound(uint32_t& a, uint32_t& b, uint32_t& c, uint32_t& d) {
  d = std::rotl(d ^ (a += b), 16);
  b = std::rotl(b ^ (c += d), 12);
  d = std::rotl(d ^ (a += b), 8);
  b = std::rotl(b ^ (c += d), 7);
}

// half = ChaCha20/8's core of (half ^ other).
void MixHalf(std::span<uint32_t, 16> half, std::span<const uint32_t, 16> other) {
  std::array<uint32_t, 16> s{};
  for (size_t i = 0; i < 16; ++i) s[i] = half[i] ^= other[i];
  for (int double_round = 0; double_round < 4; ++double_round) {
    QuarterRound(s[0], s[4], s[8], s[12]);
    QuarterRound(s[1], s[5], s[9], s[13]);
    QuarterRound(s[2], s[6], s[10], s[14]);
    QuarterRound(s[3], s[7], s[11], s[15]);
    QuarterRound(s[0], s[5], s[10], s[15]);
    QuarterRound(s[1], s[6], s[11], s[12]);
    QuarterRound(s[2], s[7], s[8], s[13]);
    QuarterRound(s[3], s[4], s[9], s[14]);
  }
  for (size_t i = 0; i < 16; ++i) half[i] += s[i];
}

void Mix(Block& x) {
  const std::span low = std::span(x).first<16>();
  const std::span high = std::span(x).last<16>();
  MixHalf(low, high);
  MixHalf(high, low);
}

class HostEngine final : public Engine {
 public:
  explicit HostEngine(const Plan& plan) : Engine(plan), hashers_(plan.groups, Reference(plan.n)) {}

  void Start(const Key& key, std::span<const uint64_t> positions) override {
    batches_.push_back({key, {positions.begin(), positions.end()}});
  }

  std::vector<Hash> Finish(const Control& control) override {
    const Batch batch = std::move(batches_.front());
    batches_.pop_front();
    std::vector<Hash> hashes(batch.positions.size());
    std::atomic<size_t> next = 0;
    ParallelFor(std::min(hashers_.size(), hashes.size()), 1, [&](uint64_t hasher) {
      for (size_t i = next++; i < hashes.size() && !control.cancelled(); i = next++) {
        hashes[i] = hashers_[hasher](batch.key, batch.positions[i]);
      }
    });
    control.ThrowIfCancelled();
    return hashes;
  }

  void Abandon(const Control& /*control*/) override { batches_.clear(); }

 private:
  struct Batch {
    Key key;
    std::vector<uint64_t> positions;
  };

  std::vector<Reference> hashers_;
  std::deque<Batch> batches_;
};

}  // namespace

Hash Reference::operator()(const Key& key, uint64_t position) {
  const Password password = MakePassword(key, position);
  return Compress(password, Romix(Expand(password)));
}

Password Reference::MakePassword(const Key& key, uint64_t position) {
  Password password{};
  std::ranges::copy(key.id, password.begin());
  std::memcpy(&password[32], &position, sizeof position);
  std::ranges::copy(key.salt, password.begin() + 40);
  return password;
}

Block Reference::Expand(const Password& password) {
  return std::bit_cast<Block>(std::array{Pbkdf2(password, {}, 1), Pbkdf2(password, {}, 2)});
}

Block Reference::Romix(Block x) {
  for (Block& entry : table_) {
    entry = x;
    Mix(x);
  }
  for (size_t step = 0; step < table_.size(); ++step) {
    const Block& entry = table_[x[16] & (table_.size() - 1)];
    for (size_t i = 0; i < x.size(); ++i) x[i] ^= entry[i];
    Mix(x);
  }
  return x;
}

Hash Reference::Compress(const Password& password, const Block& x) {
  const auto digest = Pbkdf2(password, std::bit_cast<std::array<uint8_t, sizeof x>>(x), 1);
  Hash hash{};
  std::copy_n(digest.begin(), hash.size(), hash.begin());
  return hash;
}

void PackLabels(std::span<const Hash> hashes, uint32_t bits, uint64_t first,
                std::span<uint8_t> output) {
  if (hashes.empty()) return;
  uint8_t* next = &output[first * bits / 8];
  if (bits % 8 == 0) {
    for (const Hash& hash : hashes) next = std::copy_n(hash.begin(), bits / 8, next);
    return;
  }
  const auto low = [](uint32_t byte, uint32_t count) { return byte & ((1U << count) - 1); };
  auto held = static_cast<uint32_t>(first * bits % 8);
  uint32_t pending = held != 0 ? low(*next, held) : 0;
  for (const Hash& hash : hashes) {
    for (uint32_t taken = 0; taken < bits; taken += 8) {
      const uint32_t count = std::min(8U, bits - taken);
      pending |= low(hash[taken / 8], count) << held;
      held += count;
      if (held >= 8) {
        *next++ = static_cast<uint8_t>(pending);
        pending >>= 8;
        held -= 8;
      }
    }
  }
  if (held != 0) *next = static_cast<uint8_t>(pending);
}

std::unique_ptr<Engine> MakeHostEngine(const Plan& plan) {
  return std::make_unique<HostEngine>(plan);
}

}  // namespace kiln::impl::post
