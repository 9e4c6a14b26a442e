#pragma once

#include <functional>

#include "kiln_secrets/locate/regex.hpp"
#include "kiln_secrets/locate/repaired.hpp"

namespace kiln::impl::tools::secrets {

// Lists a regex's matches in a text, as Go's FindAll does on all of it at once. It holds one window
// of the text, which grows only while an attempt at a match runs past its end.
class Locator {
 public:
  // Tells whether the regex matches anywhere in a text, without holding the text in memory. A wrong
  // yes costs only time.
  using Occurs = std::function<bool(const Regex&, const Text&)>;

  static constexpr size_t kWindowBytes = 256 << 10;
  // Before a window grows past this many times its usual size, `occurs` is asked about the rest.
  static constexpr size_t kMostBlindGrowth = 16;

  struct Match {
    uint64_t start;
    std::string_view bytes;  // The bytes stay valid until the next call.
  };

  Locator(Regex regex, Text text, Occurs occurs = {}, size_t window_bytes = kWindowBytes);
  Locator(const Locator&) = delete;
  Locator& operator=(const Locator&) = delete;

  std::optional<Match> Next();

  [[nodiscard]] const Regex& regex() const { return regex_; }

 private:
  // The search goes on from `start`, an offset in the text.
  void MoveWindow(uint64_t start);
  Span InText(Span in_window);

  Regex regex_;
  Text text_;
  Occurs occurs_;
  size_t window_bytes_;

  std::vector<char> buffer_;
  Repaired window_;
  Span window_span_;  // These are offsets in the whole text.
  size_t next_ = 0;   // This is an offset in window_.text().
  bool is_done_ = false;
  std::optional<uint64_t> last_end_;
};

}  // namespace kiln::impl::tools::secrets
