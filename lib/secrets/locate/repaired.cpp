#include "secrets/locate/repaired.hpp"

#include <algorithm>
#include <cstring>

#include "core/text.hpp"

namespace kiln::impl::secrets {
namespace {

constexpr std::string_view kReplacement = "\xef\xbf\xbd";

size_t ValidLength(std::string_view text) {
  constexpr uint64_t kHighBits = 0x8080808080808080;
  size_t valid = 0;
  while (valid < text.size()) {
    uint64_t word = kHighBits;
    if (valid + sizeof word <= text.size()) std::memcpy(&word, &text[valid], sizeof word);
    const size_t length = (word & kHighBits) == 0 ? sizeof word : Utf8Length(text.substr(valid));
    if (length == 0) break;
    valid += length;
  }
  return valid;
}

}  // namespace

Repaired::Repaired(std::string_view original) : original_(original) {
  for (std::string_view rest = original; !rest.empty();) {
    const size_t valid = ValidLength(rest);
    if (valid == original.size()) return;
    copy_ += rest.substr(0, valid);
    if (valid == rest.size()) return;
    copy_ += kReplacement;
    rest.remove_prefix(valid + 1);
  }
}

}  // namespace kiln::impl::secrets
