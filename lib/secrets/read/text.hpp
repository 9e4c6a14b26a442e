#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/os/file.hpp"
#include "core/sizes.hpp"

namespace kiln::impl::secrets {

// A longer text is not kept in memory.
inline constexpr uint64_t kMostInMemory = 4 * kMiB;

// Offsets of bytes. The end is exclusive.
struct Span {
  uint64_t start = 0;
  uint64_t end = 0;

  [[nodiscard]] uint64_t size() const { return end - start; }
  [[nodiscard]] std::string_view In(std::string_view text) const {
    return text.substr(start, size());
  }
  [[nodiscard]] Span Shifted(uint64_t by) const { return {.start = start + by, .end = end + by}; }
  [[nodiscard]] bool Holds(Span other) const { return start <= other.start && other.end <= end; }
  [[nodiscard]] bool Overlaps(Span other) const { return start < other.end && other.start < end; }
  bool operator==(const Span&) const = default;
};

// Bytes that can be read in any order, from memory or from elsewhere. Copies share them.
class Text {
 public:
  using Fetch = std::function<void(uint64_t offset, std::span<char> to)>;

  Text() = default;
  explicit Text(std::shared_ptr<const std::string> bytes)
      : bytes_(std::move(bytes)), part_{.end = bytes_->size()} {}
  explicit Text(const std::shared_ptr<const File>& file);
  Text(Fetch fetch, uint64_t size)
      : fetch_(std::make_shared<const Fetch>(std::move(fetch))), part_{.end = size} {}

  [[nodiscard]] uint64_t size() const { return part_.size(); }
  // Slice and Read both stop at the text's end.
  [[nodiscard]] Text Slice(Span part) const;
  // The result may lie in `buffer`.
  std::string_view Read(Span part, std::vector<char>& buffer) const;
  // The text must have enough bytes to fill `to`.
  void Copy(uint64_t offset, std::span<char> to) const;

 private:
  [[nodiscard]] Span Within(Span part) const;

  std::shared_ptr<const std::string> bytes_;
  std::shared_ptr<const Fetch> fetch_;
  Span part_;
};

// Collects a text in memory, or if it grows long, in a temporary file that has no name.
class Spool {
 public:
  void Append(std::string_view bytes);
  template <typename Plain>
  void AppendValue(const Plain& value) {
    static_assert(std::is_trivially_copyable_v<Plain>);
    Append({reinterpret_cast<const char*>(&value), sizeof value});
  }

  [[nodiscard]] uint64_t size() const { return size_; }
  Text Finish() &&;

 private:
  std::string unwritten_;
  std::shared_ptr<File> file_;
  uint64_t size_ = 0;
};

// Reads back what Spool::AppendValue wrote.
template <typename Plain>
void CopyValues(const Text& text, uint64_t offset, std::span<Plain> to) {
  text.Copy(offset, {reinterpret_cast<char*>(to.data()), to.size_bytes()});
}

}  // namespace kiln::impl::secrets
