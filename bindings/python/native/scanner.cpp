#include "scanner.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace kiln::python {
namespace {

// A longer row goes through a stream, so that Ctrl-C can stop it.
bool IsLong(const Rows& rows) { return rows.haystack.size() > (64 << 20); }

std::vector<scan::Match> ScanWith(const scan::Session& session, const Rows& rows) {
  if (!IsLong(rows)) return session.Scan(rows.haystack, rows.starts);
  scan::Stream stream(session);
  WriteInPieces(stream, rows.haystack);
  return stream.Finish();
}

std::vector<scan::Span> FindWith(const scan::Session& session, const Rows& rows) {
  if (!IsLong(rows)) return session.Find(rows.haystack, rows.starts);
  std::vector<scan::Span> spans;
  scan::Finder finder(session, [&](std::span<const scan::Span> more) {
    spans.insert(spans.end(), more.begin(), more.end());
  });
  WriteInPieces(finder, rows.haystack);
  finder.Finish();
  return spans;
}

// Returns all parts' answers, with the patterns' own indexes.
template <typename Item>
std::vector<Item> Joined(std::span<const Scanner::Part> parts, const Rows& rows,
                         std::vector<Item> (*ask)(const scan::Session&, const Rows&)) {
  if (parts.size() == 1) return ask(parts.front().session, rows);
  std::vector<Item> all;
  for (const Scanner::Part& part : parts) {
    for (Item item : ask(part.session, rows)) {
      item.pattern = part.patterns[item.pattern];
      all.push_back(item);
    }
  }
  return all;
}

// Returns the start of the character that the byte at `at` belongs to. A stray byte is one itself.
size_t CharacterAt(std::string_view text, size_t at) {
  return std::min(at, impl::StartOfCharacter(text, at));
}

size_t SizeOfFirst(std::string_view text) { return std::max<size_t>(impl::Utf8Length(text), 1); }

uint64_t CharactersIn(std::string_view text) {
  uint64_t count = 0;
  for (; !text.empty(); ++count) text.remove_prefix(SizeOfFirst(text));
  return count;
}

// An empty match within a character is dropped.
void Widen(const Rows& rows, std::vector<scan::Span>& spans) {
  auto kept = spans.begin();
  for (scan::Span span : spans) {
    if (rows.kinds[span.region] != Rows::Kind::kBytes) {
      const std::string_view text = rows[span.region];
      const size_t last = CharacterAt(text, span.end);
      if (last != span.end && span.start == span.end) continue;
      if (last != span.end) span.end = last + SizeOfFirst(text.substr(last));
      span.start = CharacterAt(text, span.start);
    }
    *kept++ = span;
  }
  spans.erase(kept, spans.end());
}

}  // namespace

std::vector<scan::Match> Scanner::Scan(const Rows& rows) {
  bytes_scanned_ += rows.haystack.size();
  std::vector<scan::Match> matches = Joined(parts_, rows, ScanWith);
  if (parts_.size() > 1)
    std::ranges::sort(matches, {}, [](scan::Match m) { return std::pair(m.region, m.pattern); });
  return matches;
}

std::vector<scan::Span> Scanner::Find(const Rows& rows) {
  bytes_scanned_ += rows.haystack.size();
  std::vector<scan::Span> spans = Joined(parts_, rows, FindWith);
  if (std::ranges::none_of(parts_, &Part::takes_bytes)) return spans;
  Widen(rows, spans);
  const auto order = [](const scan::Span& s) {
    return std::tuple(s.region, s.start, s.end != s.start, s.pattern, s.end);
  };
  if (!std::ranges::is_sorted(spans, {}, order)) std::ranges::sort(spans, {}, order);
  spans.erase(std::ranges::unique(spans, {}, order).begin(), spans.end());
  return spans;
}

void CountCharacters(const Rows& rows, std::span<scan::Span> spans) {
  uint64_t region = 0;
  uint64_t bytes = 0;  // So many of the region's have been counted.
  uint64_t characters = 0;
  for (scan::Span& span : spans) {
    if (rows.kinds[span.region] != Rows::Kind::kText) continue;
    if (std::exchange(region, span.region) != span.region) bytes = characters = 0;
    const std::string_view text = rows[region];
    characters += CharactersIn(text.substr(bytes, span.start - bytes));
    bytes = span.start;
    span.end = characters + CharactersIn(text.substr(span.start, span.end - span.start));
    span.start = characters;
  }
}

}  // namespace kiln::python
