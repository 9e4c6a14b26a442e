#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/os/file.hpp"

namespace kiln::impl::tools::secrets {

// Offsets of bytes. The end is exclusive.
struct Span {
  uint64_t start = 0;
  uint64_t end = 0;

  [[nodiscard]] uint64_t size() const { return end - start; }
  [[nodiscard]] std::string_view In(std::string_view text) const {
    return text.substr(start, size());
  }
  bool operator==(const Span&) const = default;
};

// Bytes that can be read in any order, from memory or from a file. Copies share them.
class Text {
 public:
  explicit Text(std::string bytes);
  Text(std::shared_ptr<const File> file, Span part) : file_(std::move(file)), part_(part) {}

  [[nodiscard]] uint64_t size() const { return part_.size(); }
  // Slice and Read both stop at the text's end.
  [[nodiscard]] Text Slice(Span part) const;
  // The result may lie in `buffer`.
  std::string_view Read(Span part, std::vector<char>& buffer) const;

 private:
  [[nodiscard]] Span Within(Span part) const;

  std::shared_ptr<const std::string> bytes_;
  std::shared_ptr<const File> file_;
  Span part_;
};

}  // namespace kiln::impl::tools::secrets
