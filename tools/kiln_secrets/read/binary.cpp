#include "kiln_secrets/read/binary.hpp"

#include <algorithm>
#include <array>

#include "common/encoding.hpp"

namespace kiln::impl::tools::secrets {
namespace {

using namespace std::string_view_literals;

struct MagicNumber {
  std::string_view bytes;
  size_t offset = 0;
};

constexpr auto kMagicNumbers = std::to_array<MagicNumber>({
    // Archives and packages.
    {"PK\x03\x04"},
    {"PK\x05\x06"},
    {"PK\x07\x08"},
    {"\x1f\x8b\x08"},
    {"\x1f\x9d"},
    {"\x1f\xa0"},
    {"\xfd\x37zXZ"},
    {"\x28\xb5\x2f\xfd"},
    {"7z\xbc\xaf\x27\x1c"},
    {"Rar!\x1a\x07"},
    {"!<arch>"},
    {"\xed\xab\xee\xdb"},
    // git's packs and their indexes.
    {"PACK\0\0\0"sv},
    {"\xfftOc"},
    // Programs.
    {"\177ELF"},
    {"\0asm"sv},
    {"dex\n0"},
    {"dey\n0"},
    {"\xca\xfe\xba\xbe"},
    {"\xce\xfa\xed\xfe"},
    {"\xcf\xfa\xed\xfe"},
    {"\xfe\xed\xfa\xce"},
    {"\xfe\xed\xfa\xcf"},
    {"NES\x1a"},
    // Fonts.
    {"\0\1\0\0\0"sv},
    // Documents and databases.
    {"%PDF"},
    {"%!PS"},
    {"{\\rtf"},
    {"\xd0\xcf\x11\xe0"},
    {"SQLite format"},
});

// Plain text may have these too, so they count only in a file that has a NUL as well.
constexpr auto kWeakMagicNumbers = std::to_array<MagicNumber>({
    {"MZ"},
    {"BZh"},
    {"LZIP"},
    {"MSCF"},
    {"ISc("},
    {"Cr24"},
    {"CWS"},
    {"FWS"},
    {"wOFF"},
    {"wOF2"},
    {"OTTO"},
    {.bytes = "DICM", .offset = 128},
    {.bytes = "ustar", .offset = 257},
    {.bytes = "CD001", .offset = 32769},
});

bool HasNul(std::string_view bytes) { return bytes.find('\0') != std::string_view::npos; }

}  // namespace

bool IsApplicationFile(std::string_view start) {
  const auto is_there = [&](const MagicNumber& magic) {
    return start.substr(std::min(magic.offset, start.size())).starts_with(magic.bytes);
  };
  return std::ranges::any_of(kMagicNumbers, is_there) ||
         (std::ranges::any_of(kWeakMagicNumbers, is_there) && HasNul(start));
}

bool IsBinaryToGit(std::string_view start) {
  return HasNul(start.substr(0, 8000)) && !Decoder::For(start);
}

}  // namespace kiln::impl::tools::secrets
