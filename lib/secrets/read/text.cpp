#include "secrets/read/text.hpp"

#include <algorithm>
#include <mutex>

#include "core/os/scratch.hpp"

namespace kiln::impl::secrets {

namespace {

// Small reads tend to lie close together, so the page of the last one is kept.
class PagedFile {
 public:
  PagedFile(std::shared_ptr<const File> file, uint64_t size)
      : file_(std::move(file)), size_(size) {}

  void Copy(uint64_t offset, std::span<char> to) {
    constexpr uint64_t kSmallBytes = 4 * kKiB;
    if (to.size() > kSmallBytes) return Read(offset, to);
    const std::scoped_lock lock(mutex_);
    if (!page_span_.Holds({.start = offset, .end = offset + to.size()})) {
      const uint64_t start = offset - std::min(offset, kSmallBytes);
      page_span_ = {};
      page_.resize(std::min(4 * kSmallBytes, size_ - start));
      Read(start, page_);
      page_span_ = {.start = start, .end = start + page_.size()};
    }
    page_.copy(to.data(), to.size(), offset - page_span_.start);
  }

 private:
  void Read(uint64_t offset, std::span<char> to) const {
    file_->Read(offset, {reinterpret_cast<uint8_t*>(to.data()), to.size()});
  }

  std::shared_ptr<const File> file_;
  uint64_t size_;
  std::mutex mutex_;
  std::string page_;
  Span page_span_;
};

}  // namespace

Text::Text(const std::shared_ptr<const File>& file) : part_{.end = file->size()} {
  fetch_ = std::make_shared<const Fetch>(
      std::bind_front(&PagedFile::Copy, std::make_shared<PagedFile>(file, size())));
}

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
