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
inline constexpr const char* kOldKeyName = "key.bin";  // postcli's, up to v0.11.0.

// True if the text is exactly these many bytes. Case, 0x and surrounding space do not matter.
bool ParseHex(std::string_view text, std::span<uint8_t> bytes);

// Hex or base64.
std::optional<Id> ParseId(std::string_view text);
inline constexpr const char* kIdForms = "32 bytes, as 64 hex digits or in base64";

std::string Base64(const Id& id);

struct KeyFile {
  Place place;
  Id node_id;
};

// Empty when the directory has none.
std::optional<KeyFile> ReadKey(const Place& directory);
// Empty when there is no such file.
std::optional<KeyFile> ReadKeyFile(const Place& file);

// A key file is never overwritten, and is private to its owner.
KeyFile CreateKey(const Place& directory, const Ownership& owner);
void CopyKey(const KeyFile& key, const Place& directory, const Ownership& owner);

}  // namespace kiln::impl::postdata
