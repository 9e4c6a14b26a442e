#pragma once

#include <array>

#include "secrets/read/text.hpp"

namespace kiln::impl::secrets {

// Where two encoded parts touch, the one that comes earlier here is decoded first.
enum class Encoding : uint8_t { kPercent, kUnicode, kHex, kBase64 };
inline constexpr std::array kEncodingNames{"percent", "unicode", "hex", "base64"};

// A bit for each encoding.
using Encodings = uint32_t;

// What one round of decoding replaces in a text. Like a text, a long list is not kept in memory.
class Patches {
 public:
  class Builder;

  Patches() = default;

  [[nodiscard]] bool empty() const { return count() == 0; }

  // Returns the decoded text, which is put together as it is read.
  [[nodiscard]] Text AppliedTo(const Text& encoded) const;

  // These take a span of the decoded text. The first tells what it overlaps or borders on.
  [[nodiscard]] Encodings Touching(Span span) const;
  // Returns the span of the encoded text, widened to whole patches.
  [[nodiscard]] Span Undone(Span span) const;

 private:
  struct Patch {
    Span encoded;
    Span decoded;
    uint64_t stored_at;  // Its decoded bytes start here in `bytes_`.
    // What is touched is counted from here. As in gitleaks, a line's percent escapes are one part.
    uint64_t part_start;
    Encodings encodings;
  };

  [[nodiscard]] uint64_t count() const { return list_.size() / sizeof(Patch); }
  [[nodiscard]] Patch At(uint64_t index) const;
  // Counts the patches whose decoded bytes all lie before the offset.
  [[nodiscard]] uint64_t CountBefore(uint64_t offset) const;
  // Returns where a byte of the decoded text came from: one byte, or a whole patch.
  [[nodiscard]] Span SourceOf(uint64_t offset) const;
  void Copy(const Text& encoded, uint64_t offset, std::span<char> to) const;

  // A search in a list that is a file reads only one block of it.
  static constexpr uint64_t kBlockPatches = 64;

  Text list_;
  Text bytes_;
  std::shared_ptr<const std::vector<uint64_t>> block_ends_;  // Offsets in the decoded text.
};

// Takes the replacements in order.
class Patches::Builder {
 public:
  // The next replacement starts a new part.
  void StartPart(Encoding encoding);
  // Within a part, replacements that have no gap between them become one patch.
  void Replace(Span encoded, std::string_view decoded);

  // Returns where an offset after the last replacement will be in the decoded text.
  [[nodiscard]] uint64_t DecodedOffset(uint64_t offset) const {
    return last_ ? last_->decoded.end + (offset - last_->encoded.end) : offset;
  }

  Patches Finish() &&;

 private:
  void Append(const Patch& patch);

  Spool list_;
  Spool bytes_;
  std::vector<uint64_t> block_ends_;
  std::optional<Patch> last_;  // It is not in the list yet.
  Encodings encodings_ = 0;
  bool is_part_new_ = true;
};

}  // namespace kiln::impl::secrets
