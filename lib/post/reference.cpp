#include "post/reference.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "post/keccak.hpp"

namespace kiln::impl::post {
namespace {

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

}  // namespace kiln::impl::post
