#include "secrets/read/kinds.hpp"

#include <algorithm>
#include <array>

namespace kiln::impl::secrets {
namespace {

using namespace std::string_view_literals;

struct Signature {
  Packing packing;
  std::string_view bytes;
  size_t offset = 0;
  bool needs_nul = true;  // Plain text may start in the same way, but has no NUL.
};

constexpr auto kSignatures = std::to_array<Signature>({
    // A tar file starts with a member's name, which may look like any of the others.
    {Packing::kTar, "ustar\0"sv, 257},
    {Packing::kTar, "ustar  \0"sv, 257},
    {Packing::kZip, "PK\x03\x04"},
    {Packing::kZip, "PK\x07\x08"},
    {Packing::kSevenZip, "7z\xbc\xaf\x27\x1c"},
    {Packing::kRar, "Rar!\x1a\x07\0"sv},
    {Packing::kRar5, "Rar!\x1a\x07\x01"},
    {Packing::kCab, "MSCF\0\0\0\0"sv},
    {Packing::kCpio, "070701"},
    {Packing::kCpio, "070702"},
    {Packing::kCpio, "070707"},
    {Packing::kAr, "!<arch>\n"},
    {Packing::kGzip, "\x1f\x8b\x08", 0, false},
    {Packing::kBzip2, "1AY&SY", 4, false},
    {Packing::kXz, "\xfd\x37zXZ"},
    {Packing::kLzip, "LZIP\x01"},
    {Packing::kZstd, "\x28\xb5\x2f\xfd", 0, false},
    {Packing::kZstd, "\x50\x2a\x4d\x18"},
    {Packing::kLz4, "\x04\x22\x4d\x18"},
    {Packing::kCompress, "\x1f\x9d", 0, false},
    {Packing::kRpm, "\xed\xab\xee\xdb"},
    {Packing::kIso, "\1CD001\1", 32768},
});

constexpr auto kOpaqueStarts = std::to_array<std::string_view>(
    {// Programs.
     "\177ELF", "MZ", "\0asm"sv, "dex\n0", "dey\n0", "\xca\xfe\xba\xbe", "\xce\xfa\xed\xfe",
     "\xcf\xfa\xed\xfe", "\xfe\xed\xfa\xce", "\xfe\xed\xfa\xcf",
     // Fonts.
     "\0\1\0\0\0"sv, "wOFF", "wOF2", "OTTO",
     // git's packs and their indexes.
     "PACK\0\0\0"sv, "\xfftOc"});

bool HasNul(std::string_view start) {
  return start.substr(0, kTellingBytes).find('\0') != std::string_view::npos;
}

}  // namespace

std::optional<Packing> PackingOf(std::string_view start) {
  for (const auto& [packing, bytes, offset, needs_nul] : kSignatures) {
    if (!start.substr(std::min(offset, start.size())).starts_with(bytes)) continue;
    if (packing == Packing::kBzip2 && !start.starts_with("BZh")) continue;
    if (!needs_nul || HasNul(start)) return packing;
  }
  return std::nullopt;
}

std::optional<size_t> EndOfZip(std::string_view end) {
  // The zeros say that it has one disk.
  const size_t record = end.rfind("PK\5\6\0\0\0\0"sv);
  if (record == std::string_view::npos || end.size() - record < kZipRecordBytes)
    return std::nullopt;
  return record + kZipRecordBytes;
}

uint64_t BytesBeforeZip(std::string_view record, uint64_t end) {
  const auto number_at = [&](size_t at) {
    uint64_t number = 0;
    for (size_t i = 0; i < 4; ++i)
      number |= uint64_t{static_cast<uint8_t>(record[at + i])} << (8 * i);
    return number;
  };
  // These are the size of its directory, and where that starts.
  const uint64_t own_bytes = number_at(12) + number_at(16) + kZipRecordBytes;
  return end - std::min(end, own_bytes);
}

bool IsNamedAsUnknownPacking(std::string_view path) {
  constexpr auto kEndings =
      std::to_array<std::string_view>({".br", ".lzma", ".lzo", ".s2", ".sz", ".zz"});
  return std::ranges::any_of(kEndings, [&](std::string_view end) { return path.ends_with(end); });
}

bool IsOpaque(std::string_view start) {
  const auto is_there = [&](std::string_view bytes) { return start.starts_with(bytes); };
  return std::ranges::any_of(kOpaqueStarts, is_there) && HasNul(start);
}

}  // namespace kiln::impl::secrets
