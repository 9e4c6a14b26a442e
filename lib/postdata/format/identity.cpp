#include "postdata/format/identity.hpp"

#include <sodium.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/sodium.hpp"
#include "core/text.hpp"

namespace kiln::impl::postdata {
namespace {

constexpr uint64_t kLargestKeyFile = 4096;

// Holds the seed and then the public key, and erases them at its end.
struct KeyPair {
  ~KeyPair() { sodium_memzero(bytes.data(), bytes.size()); }

  std::array<uint8_t, crypto_sign_SECRETKEYBYTES> bytes{};
};

Id PublicKey(const Place& path, std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  KeyPair stored;
  if (!ParseHex(text, stored.bytes)) {
    Fail(KILN_ERROR_DAMAGED, "{} must hold 128 hex digits: the seed, then the public key",
         QuotePath(path));
  }
  StartSodium();
  KeyPair derived;
  Id id{};
  crypto_sign_seed_keypair(id.data(), derived.bytes.data(), stored.bytes.data());
  if (derived.bytes != stored.bytes) {
    Fail(KILN_ERROR_DAMAGED,
         "{}: the public key does not belong to the seed; restore the file from a backup",
         QuotePath(path));
  }
  return id;
}

}  // namespace

bool ParseHex(std::string_view text, std::span<uint8_t> bytes) {
  text = Trim(text);
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  return text.size() == 2 * bytes.size() &&
         sodium_hex2bin(bytes.data(), bytes.size(), text.data(), text.size(), nullptr, nullptr,
                        nullptr) == 0;
}

std::optional<Id> ParseId(std::string_view text) {
  Id id{};
  if (ParseHex(text, id)) return id;
  text = Trim(text);
  // Unpadded base64 is refused, since 43 digits of cut-off hex would pass for it.
  for (const int variant : {sodium_base64_VARIANT_ORIGINAL, sodium_base64_VARIANT_URLSAFE}) {
    size_t length = 0;
    if (sodium_base642bin(id.data(), id.size(), text.data(), text.size(), nullptr, &length, nullptr,
                          variant) == 0 &&
        length == id.size()) {
      return id;
    }
  }
  return std::nullopt;
}

std::string Base64(const Id& id) {
  std::array<char, 45> text{};
  return sodium_bin2base64(text.data(), text.size(), id.data(), id.size(),
                           sodium_base64_VARIANT_ORIGINAL);
}

KeyFile::~KeyFile() { sodium_memzero(text.data(), text.size()); }

std::optional<KeyFile> ReadKeyFile(const Place& file) {
  std::optional<std::string> contents = ReadSmallFile(file, kLargestKeyFile);
  if (!contents) return std::nullopt;
  KeyFile key{.place = file, .text = std::move(*contents)};
  key.node_id = PublicKey(file, key.text);
  return key;
}

std::optional<KeyFile> ReadKey(const Place& directory) {
  const std::optional<KeyFile> key = ReadKeyFile(directory / kKeyName);
  return key ? key : ReadKeyFile(directory / kOldKeyName);
}

KeyFile NewKey(const Place& directory) {
  StartSodium();
  KeyPair pair;
  KeyFile key{.place = directory / kKeyName, .text = std::string((2 * pair.bytes.size()) + 1, 0)};
  crypto_sign_keypair(key.node_id.data(), pair.bytes.data());
  sodium_bin2hex(key.text.data(), key.text.size(), pair.bytes.data(), pair.bytes.size());
  key.text.pop_back();  // postcli and the node accept nothing after the digits.
  return key;
}

}  // namespace kiln::impl::postdata
