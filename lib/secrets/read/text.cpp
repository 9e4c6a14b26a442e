#include "secrets/read/text.hpp"

#include <algorithm>

#include "core/os/scratch.hpp"

namespace kiln::impl::secrets {

Text::Text(std::shared_ptr<const File> file)
    : Text(
          [file](uint64_t offset, std::span<char> to) {
            file->Read(offset, {reinterpret_cast<uint8_t*>(to.data()), to.size()});
          },
          file->size()) {}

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
  Copy(part.start, buffer);
  return {buffer.data(), buffer.size()};
}

void Text::Copy(uint64_t offset, std::span<char> to) const {
  if (to.empty()) return;
  if (bytes_) {
    bytes_->copy(to.data(), to.size(), part_.start + offset);
  } else {
    (*fetch_)(part_.start + offset, to);
  }
}

void Spool::Append(std::string_view bytes) {
  size_ += bytes.size();
  unwritten_ += bytes;
  if (unwritten_.size() <= (file_ ? 256 * kKiB : kMostInMemory)) return;
  if (!file_) file_ = NamelessFile();
  AppendToNameless(*file_, unwritten_);
  unwritten_.clear();
}

Text Spool::Finish() && {
  if (!file_) return Text(std::make_shared<const std::string>(std::move(unwritten_)));
  AppendToNameless(*file_, unwritten_);
  return Text(file_);
}

}  // namespace kiln::impl::secrets
