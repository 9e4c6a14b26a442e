#pragma once

#include "common/source.hpp"
#include "kiln_secrets/read/text.hpp"

namespace kiln::impl::tools::secrets {

// Keeps a text that comes in pieces out of memory, so that it can be read again. A regular file is
// left where it is. Anything else is copied to a temporary file that has no name.
class LargeText {
 public:
  // Each piece comes as the readings that Batch has of it.
  LargeText(const Origin& origin, std::span<const std::string_view> first_piece);
  void Add(std::span<const std::string_view> piece);

  [[nodiscard]] std::vector<Text> Readings() const;

 private:
  struct Reading {
    std::shared_ptr<File> file;
    Span part{};
    bool is_copy = true;
  };

  std::vector<Reading> readings_;
};

}  // namespace kiln::impl::tools::secrets
