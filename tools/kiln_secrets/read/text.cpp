#include "kiln_secrets/read/text.hpp"

#include <algorithm>

namespace kiln::impl::tools::secrets {

Text::Text(std::string bytes)
    : bytes_(std::make_shared<const std::string>(std::move(bytes))), part_{.end = bytes_->size()} {}

Span Text::Within(Span part) const {
  return {.start = part_.start + std::min(part.start, size()),
          .end = part_.start + std::min(part.end, size())};
}

Text Text::Slice(Span part) const {
  Text slice = *this;
  slice.part_ = Within(part);
  return slice;
}

std::string_view Text::Read(Span part, std::vector<char>& buffer) const {
  const Span within = Within(part);
  if (bytes_) return within.In(*bytes_);
  buffer.resize(within.size());
  file_->Read(within.start, {reinterpret_cast<uint8_t*>(buffer.data()), buffer.size()});
  return {buffer.data(), buffer.size()};
}

}  // namespace kiln::impl::tools::secrets
