#include "kiln_scan/utf16.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/sizes.hpp"
#include "core/text.hpp"
#include "reading/encoding.hpp"

namespace kiln::impl::tools {
namespace {

constexpr std::array<uint64_t, 1> kOneRegion{0};

// The bytes of UTF-16 that these characters take. A character counts with its first byte.
uint64_t Utf16Size(std::string_view utf8) {
  uint64_t size = 0;
  for (const char byte : utf8) {
    if (!IsContinuationByte(byte)) size += static_cast<uint8_t>(byte) >= 0xf0 ? 4 : 2;
  }
  return size;
}

// Halves of other characters often look like a letter or two, but seldom like four bytes of text.
bool HasPlainText(std::string_view bytes) {
  constexpr size_t kInARow = 4;
  size_t plain = 0;
  while (!bytes.empty() && plain < kInARow) {
    const size_t length = PrintableLength(bytes);
    plain = length != 0 ? plain + length : 0;
    bytes.remove_prefix(std::max<size_t>(length, 1));
  }
  return plain >= kInARow;
}

}  // namespace

void Utf16File::Append(std::string_view piece) {
  constexpr size_t kMostBytes = 256 * kMiB;
  if (bytes_.size() + piece.size() > kMostBytes) {
    Fail(KILN_ERROR_IO, "this is UTF-16 of more than {}; convert it to UTF-8 first",
         ByteSize(kMostBytes));
  }
  bytes_ += piece;
  if (bytes_.starts_with(std::string_view("\xff\xfe\0\0", 4)))
    Fail(KILN_ERROR_IO, "this is UTF-32; convert it to UTF-8 first");
}

std::vector<scan::Span> Utf16File::Find(const scan::Session& session) const {
  const std::string text = Decoder(order()).Decode(bytes_);
  const std::string_view decoded = text;
  std::vector<scan::Span> spans = session.Find(decoded, kOneRegion);
  uint64_t in_decoded = 0;
  uint64_t in_file = 2;
  for (scan::Span& span : spans) {
    // A rule that takes bytes may begin within a character.
    span.start = std::min<uint64_t>(span.start, StartOfCharacter(decoded, span.start));
    in_file += Utf16Size(decoded.substr(in_decoded, span.start - in_decoded));
    in_decoded = span.start;
    span.end = in_file + Utf16Size(decoded.substr(span.start, span.end - span.start));
    span.start = in_file;
  }
  for (const auto [region, pattern, start, end] : session.Find(bytes_, kOneRegion)) {
    if (HasPlainText(std::string_view(bytes_).substr(start, end - start)))
      spans.push_back({1, pattern, start, end});
  }
  std::ranges::stable_sort(spans, {}, &scan::Span::start);
  return spans;
}

std::string Utf16File::Replaced(const scan::Session& session, const std::string& text) const {
  std::vector<scan::Span> spans = Find(session);
  for (scan::Span& span : spans) span.pattern = std::exchange(span.region, 0);
  return scan::ReplaceSpans(bytes_, kOneRegion, spans, {AsUtf16(text, order()), text}).haystack;
}

}  // namespace kiln::impl::tools
