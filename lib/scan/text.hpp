// A region as the host's automata read it: see syntax/symbols.hpp.
#pragma once

#include <algorithm>

#include "core/text.hpp"
#include "scan/syntax/symbols.hpp"

namespace kiln::impl::scan {

struct Text {
  [[nodiscard]] size_t size() const { return bytes.size(); }

  // At size() there is the edge.
  [[nodiscard]] uint32_t SymbolAt(size_t at) const {
    if (at >= size()) return kEdge;
    const auto byte = static_cast<uint8_t>(bytes[at]);
    return byte < 0x80 || encoding == Encoding::kBytes || IsInCharacter(at) ? byte
                                                                            : uint8_t{kStrayByte};
  }
  [[nodiscard]] uint32_t SymbolBefore(size_t at) const {
    return at == 0 ? kEdge : SymbolAt(at - 1);
  }

  // Returns the first index from `at` on that is not within a character.
  [[nodiscard]] size_t Aligned(size_t at) const {
    while (encoding == Encoding::kUtf8 && kContinuationBytes.Has(SymbolAt(at))) ++at;
    return at;
  }

  [[nodiscard]] bool IsInCharacter(size_t at) const {
    return StartOfCharacter(bytes, at) != std::string_view::npos;
  }

  std::string_view bytes;
  Encoding encoding;
  bool has_end = true;  // False if more of a stream follows.
};

inline std::string_view RegionOf(std::string_view haystack, std::span<const uint32_t> bounds,
                                 uint32_t region) {
  return haystack.substr(bounds[region], bounds[region + 1] - bounds[region]);
}

// How many of the last bytes are the start of a longer UTF-8 character.
inline size_t OpenTail(std::string_view bytes) {
  for (size_t count = 1; count <= std::min<size_t>(3, bytes.size()); ++count) {
    const char first = bytes[bytes.size() - count];
    if (IsContinuationByte(first)) continue;
    return count < static_cast<size_t>(std::countl_one(static_cast<uint8_t>(first))) ? count : 0;
  }
  return 0;
}

}  // namespace kiln::impl::scan
