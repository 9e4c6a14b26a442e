#pragma once

#include "core/os/scratch.hpp"
#include "core/sizes.hpp"

namespace kiln::impl::scan {

// The part of a stream that is still needed. That is little, unless a match stays open for long,
// and then most of it is kept in a temporary file. Offsets count from the stream's start.
class Tape {
 public:
  [[nodiscard]] uint64_t end() const { return memory_begin_ + memory_.size(); }

  void Append(std::string_view bytes) {
    constexpr size_t kMostInMemory = 16 * kMiB;
    if (memory_.size() + bytes.size() > kMostInMemory) {
      if (!file_) {
        file_ = NamelessFile();
        file_begin_ = memory_begin_;
      }
      AppendToNameless(*file_, memory_);
      memory_begin_ = end();
      memory_.clear();
    }
    memory_ += bytes;
  }

  void DropBefore(uint64_t offset) {
    if (offset < memory_begin_) return;
    file_.reset();
    memory_.erase(0, offset - memory_begin_);
    memory_begin_ = offset;
  }

  // The bytes stay valid until the next call.
  std::string_view Read(uint64_t begin, uint64_t size) {
    size = std::min(size, end() - begin);
    if (begin >= memory_begin_)
      return std::string_view(memory_).substr(begin - memory_begin_, size);
    buffer_.resize(std::min(size, memory_begin_ - begin));
    file_->Read(begin - file_begin_, {reinterpret_cast<uint8_t*>(buffer_.data()), buffer_.size()});
    buffer_.append(memory_, 0, size - buffer_.size());
    return buffer_;
  }

 private:
  std::shared_ptr<File> file_;  // It has the bytes from `file_begin_` to `memory_begin_`.
  uint64_t file_begin_ = 0, memory_begin_ = 0;
  std::string memory_, buffer_;
};

}  // namespace kiln::impl::scan
