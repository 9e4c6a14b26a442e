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
  // gitleaks decodes each line of wrapped base64 alone, and so does `patches`. Applied after them,
  // `joins` take out the breaks, and decode a last line that is too short to count by itself.
  struct Result {
    Patches patches;
    Patches joins;
  };
  Result Finish() &&;

 private:
  struct Part {
    Encoding encoding;
    Span span;
  };

  // What follows a full line of base64: the break, and then a short last line if there is one.
  struct Wrap {
    Span span;
    std::string last_line;
  };

  std::optional<Wrap> WrapAfter(const Part& part);
  // `next` is where the next part starts.
  void JoinWrap(uint64_t next, bool is_base64);
  // Returns nothing if the match does not decode to plain text.
  std::optional<Part> PartOf(const scan::Span& match);
  // Passes on what a run of hex or base64 decodes to. Returns false at a piece that is not text.
  bool DecodeRun(const Part& part, const std::function<void(Span, std::string_view)>& take);
  void DecodePercent(Span span);
  void Decode(const Part& part);

  Text text_;
  std::vector<char> buffer_;
  std::optional<Part> held_;  // The next part may touch this one, and take priority.
  std::optional<Wrap> wrap_;
  Patches::Builder patches_;
  Patches::Builder joins_;
};

}  // namespace kiln::impl::secrets
