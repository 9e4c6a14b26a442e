#include "secrets/filter/secret_hash.hpp"

#include <sodium.h>

#include <algorithm>

#include "core/os/file.hpp"
#include "core/sizes.hpp"
#include "core/sodium.hpp"
#include "core/text.hpp"

// Baselines hold these hashes, so neither the methods nor the choice between them may change.
namespace kiln::impl::secrets {
namespace {

using Hash = std::array<uint8_t, 16>;

Hash Blake2b(std::string_view text, std::span<const uint8_t> key) {
  Hash hash{};
  crypto_generichash_blake2b(hash.data(), hash.size(), AsBytes(text).data(), text.size(),
                             key.data(), key.size());
  return hash;
}

// The costs are those that OWASP asks for passwords.
Hash Argon2id(std::string_view text, std::span<const uint8_t, crypto_pwhash_SALTBYTES> salt) {
  constexpr uint64_t kPasses = 2;
  constexpr size_t kMemory = 19 * kMiB;
  Hash hash{};
  if (crypto_pwhash(hash.data(), hash.size(), text.empty() ? "" : std::to_address(text.begin()),
                    text.size(), salt.data(), kPasses, kMemory,
                    crypto_pwhash_ALG_ARGON2ID13) != 0) {
    throw std::bad_alloc();
  }
  return hash;
}

}  // namespace

bool IsGuessable(std::string_view secret) {
  if (secret.size() < 20 || secret.size() >= 48) return secret.size() < 20;
  // People write words, which have vowels, and seldom switch between letters, digits and signs.
  const std::string lower = Lower(secret);
  const auto is_small = [](char c) { return c >= 'a' && c <= 'z'; };
  const auto kind_of = [&](char c) { return is_small(c) ? 0 : (c >= '0' && c <= '9' ? 1 : 2); };
  size_t switches = 0;
  for (size_t i = 1; i < secret.size(); ++i) {
    const bool is_hump = is_small(secret[i - 1]) && secret[i] != lower[i];
    if (is_hump || kind_of(lower[i - 1]) != kind_of(lower[i])) ++switches;
  }
  const auto vowels = std::ranges::count_if(
      lower, [](char c) { return std::string_view("aeiou").find(c) != std::string::npos; });
  return switches < 8 && 3 * std::ranges::count_if(secret, is_small) >= std::ssize(secret) &&
         4 * vowels >= std::ranges::count_if(lower, is_small);
}

Salt Salt::Random() {
  StartSodium();
  Salt salt;
  randombytes_buf(salt.bytes_.data(), salt.bytes_.size());
  return salt;
}

std::optional<Salt> Salt::In(std::string_view hash) {
  StartSodium();
  const std::string_view method = hash.substr(0, hash.find(':'));
  if (method != "argon2id" && method != "blake2b") return std::nullopt;
  constexpr size_t kDigits = 2 * sizeof(Hash);
  if (hash.size() != method.size() + (2 * (1 + kDigits))) return std::nullopt;
  Salt salt;
  if (sodium_hex2bin(salt.bytes_.data(), salt.bytes_.size(), &hash[method.size() + 1], kDigits,
                     nullptr, nullptr, nullptr) != 0) {
    return std::nullopt;
  }
  return salt;
}

std::string Salt::HashOf(std::string_view secret) const {
  if (IsGuessable(secret))
    return fmt::format("argon2id:{}:{}", Hex(bytes_), Hex(Argon2id(secret, bytes_)));
  return fmt::format("blake2b:{}:{}", Hex(bytes_), Hex(Blake2b(secret, bytes_)));
}

std::string DigestOf(std::string_view text) { return Hex(Blake2b(text, {})).substr(0, 16); }

}  // namespace kiln::impl::secrets
