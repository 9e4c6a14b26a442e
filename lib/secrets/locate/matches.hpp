#pragma once

#include <deque>

#include "secrets/locate/regex.hpp"

namespace kiln::impl::secrets {

// A regex's matches in a text, one at a time. The library is given only as much text as that takes.
class Matches {
 public:
  struct Match {
    uint64_t start;
    std::string_view bytes;  // The bytes stay valid until the next call.
  };

  Matches(Regex regex, Text text) : regex_(std::move(regex)), text_(std::move(text)) {}
  Matches(const Matches&) = delete;
  Matches& operator=(const Matches&) = delete;

  std::optional<Match> Next();

  [[nodiscard]] const Regex& regex() const { return regex_; }

 private:
  void ReadOn();
  [[nodiscard]] bool MayOccurFrom(uint64_t start);

  Regex regex_;
  Text text_;
  std::vector<char> buffer_;
  std::deque<scan::Span> found_;
  std::optional<scan::Finder> finder_;
  uint64_t read_ = 0;
  bool is_done_ = false;
  std::optional<uint64_t> checked_;  // A match is known to start here or later.
};

}  // namespace kiln::impl::secrets
