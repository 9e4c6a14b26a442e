#include "kiln_secrets/locate/repaired.hpp"

#include <algorithm>
#include <cstring>

#include "core/text.hpp"

namespace kiln::impl::tools::secrets {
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

size_t Repaired::ToOriginal(size_t offset) {
  if (copy_.empty()) return offset;
  if (offset == copy_.size()) return original_.size();
  if (offset < in_copy_) {
    in_copy_ = 0;
    in_original_ = 0;
  }
  while (in_copy_ < offset) {
    const size_t length = Utf8Length(original_.substr(in_original_));
    in_copy_ += length == 0 ? kReplacement.size() : length;
    in_original_ += std::max<size_t>(length, 1);
  }
  return in_original_;
}

}  // namespace kiln::impl::tools::secrets
