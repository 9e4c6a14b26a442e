// Ids as people write them, and the Ed25519 key file. No message ever holds the key's seed.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/os/file.hpp"
#include "postdata/format/layout.hpp"

namespace kiln::impl::postdata {

inline constexpr const char* kKeyName = "identity.key";
inline constexpr const char* kOldKeyName = "key.bin";  // postcli used this name up to v0.11.0.

// True if the text is exactly these many bytes. Case, 0x and surrounding space do not matter.
bool ParseHex(std::string_view text, std::span<uint8_t> bytes);

// Takes hex or base64.
std::optional<Id> ParseId(std::string_view text);
inline constexpr const char* kIdForms = "32 bytes, as 64 hex digits or in base64";

std::string Base64(const Id& id);

struct KeyFile {
  ~KeyFile();  // Erases the text.

  Place place;
  Id node_id{};
  std::string text{};  // It holds the private key.
};

// These return nothing if there is no key file.
std::optional<KeyFile> ReadKey(const Place& directory);
std::optional<KeyFile> ReadKeyFile(const Place& file);

// Makes a new identity for the directory, but does not save it.
KeyFile NewKey(const Place& directory);

}  // namespace kiln::impl::postdata
