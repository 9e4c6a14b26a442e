#pragma once

#include <atomic>

#include "rows.hpp"

namespace kiln::python {

// Patterns that take characters and patterns that take bytes need a session each. This joins their
// answers. Call it without the GIL.
class Scanner {
 public:
  struct Part {
    scan::Session session;
    std::vector<uint64_t> patterns;  // The index that each of its patterns has among all.
    bool takes_bytes;
  };

  explicit Scanner(std::vector<Part> parts) : parts_(std::move(parts)) {}

  // These three go in order of row. In a text, spans are widened to whole characters.
  std::vector<scan::Match> Scan(const Rows& rows);
  std::vector<scan::Span> Find(const Rows& rows);
  scan::Regions Replace(const Rows& rows, const scan::Replacements& with) {
    return scan::ReplaceSpans(rows.haystack, rows.starts, Find(rows), with);
  }

  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }
  [[nodiscard]] uint64_t bytes_scanned() const { return bytes_scanned_; }

 private:
  std::vector<Part> parts_;
  std::atomic<uint64_t> bytes_scanned_ = 0;
};

// Raises KeyboardInterrupt after Ctrl-C. Call it with or without the GIL.
inline void CheckSignals() {
  const nb::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void WriteInPieces(auto& stream, std::string_view text) {
  constexpr size_t kPieceBytes = 8 << 20;
  for (size_t at = 0; at < text.size(); at += kPieceBytes) {
    CheckSignals();
    stream.Write(text.substr(at, kPieceBytes));
  }
}

// Changes the spans of the rows that are texts from bytes to characters.
void CountCharacters(const Rows& rows, std::span<scan::Span> spans);

}  // namespace kiln::python
