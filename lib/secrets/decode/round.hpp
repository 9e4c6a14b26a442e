#pragma once

#include "kiln/scan.hpp"
#include "secrets/decode/patches.hpp"

namespace kiln::impl::secrets {

// One round of decoding: turns a text's matches of CompileEncodings into patches.
class Round {
 public:
  explicit Round(Text text) : text_(std::move(text)) {}

  // The matches must come in order of their start.
  void Add(const scan::Span& match);
  Patches Finish() &&;

 private:
  struct Part {
    Encoding encoding;
    Span span;
  };

  // Returns nothing if the match does not decode to plain text.
  std::optional<Part> PartOf(const scan::Span& match);
  // Passes on what a run of hex or base64 decodes to. Returns false at a piece that is not text.
  bool DecodeRun(const Part& part, const std::function<void(Span, std::string_view)>& take);
  void DecodePercent(Span span);
  void Decode(const Part& part);

  Text text_;
  std::vector<char> buffer_;
  std::optional<Part> held_;  // The next part may touch this one, and take priority.
  Patches::Builder patches_;
};

}  // namespace kiln::impl::secrets
