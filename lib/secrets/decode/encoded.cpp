#include "secrets/decode/encoded.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kiln::impl::secrets {
namespace {

// The whole lines that a text shares with the one before it, at its start and at its end.
struct Shared {
  uint64_t head = 0;
  uint64_t tail = 0;
};

// It compares blocks, since the last few bytes are not worth a loop over single ones.
Shared SharedLines(std::string_view before, std::string_view text) {
  constexpr size_t kBlock = 256;
  const size_t most = std::min(before.size(), text.size());
  size_t head = 0;
  while (head + kBlock <= most && before.substr(head, kBlock) == text.substr(head, kBlock))
    head += kBlock;
  size_t tail = 0;
  while (head + tail + kBlock <= most && before.substr(before.size() - tail - kBlock, kBlock) ==
                                             text.substr(text.size() - tail - kBlock, kBlock)) {
    tail += kBlock;
  }
  const size_t newline = text.find('\n', text.size() - tail);
  return {.head = text.substr(0, head).rfind('\n') + 1,
          .tail = newline != std::string_view::npos ? text.size() - newline - 1 : 0};
}

}  // namespace

scan::Rules CompileEncodings() {
  // Two hex digits, and four of base64, that can stand for plain text. Most long names and hashes
  // fail these at once, so the host never sees them.
  const std::string pair = "(?:0[9a-fA-F]|[1-6][0-9a-fA-F]|7[0-9a-eA-E])";
  const std::string group = R"([C-Za-f][A-HQ-Xg-nw-z0-3][ABEFIJMNQRUVYZcdghklopstwx014589][\w+/-])";
  const std::vector<std::string> patterns{
      fmt::format("%{0}(?:.*%{0})?", pair),
      R"(\\{1,2}[uU][0-9a-fA-F]{4}|U\+[0-9a-fA-F]{4}(?:\s|$))",
      fmt::format(R"((?m:^|[^0-9a-fA-F\n]){}{{16}}[0-9a-fA-F]*)", pair),
      fmt::format(R"((?m:^|[^\w+/\n-]|\\[nrt])(?:{}){{4}}[\w+/-]*)", group),
  };
  return scan::Rules(patterns);
}

std::vector<scan::Span> FindEncoded(const scan::Session& session, std::string_view haystack,
                                    std::span<const uint64_t> starts) {
  const auto text_of = [&](size_t region) {
    const uint64_t end = region + 1 < starts.size() ? starts[region + 1] : haystack.size();
    return haystack.substr(starts[region], end - starts[region]);
  };
  std::vector<Shared> shared(starts.size());
  std::vector<std::string_view> middles(starts.size());
  uint64_t saved = 0;
  for (size_t region = 0; region < starts.size(); ++region) {
    const std::string_view text = text_of(region);
    if (region != 0) shared[region] = SharedLines(text_of(region - 1), text);
    const auto [head, tail] = shared[region];
    middles[region] = text.substr(head, text.size() - head - tail);
    saved += head + tail;
  }
  // The middles would have to be copied together.
  if (saved < haystack.size() / 4) return session.Find(haystack, starts);

  const std::vector<scan::Span> fresh = session.Find(middles);
  auto next_fresh = fresh.begin();
  std::vector<scan::Span> spans;
  size_t first_before = 0;  // The spans of the text before start here.
  for (uint64_t region = 0; region < starts.size(); ++region) {
    const size_t first = spans.size();
    const auto add = [&](scan::Span span, uint64_t shift) {
      spans.push_back({region, span.pattern, span.start + shift, span.end + shift});
    };
    const auto [head, tail] = shared[region];
    for (size_t i = first_before; i < first && spans[i].start < head; ++i) add(spans[i], 0);
    for (; next_fresh != fresh.end() && next_fresh->region == region; ++next_fresh)
      add(*next_fresh, head);
    for (size_t i = first_before; i < first; ++i) {
      const uint64_t size_before = text_of(region - 1).size();
      // If the text has shrunk, the shift wraps around, and so does the sum.
      if (spans[i].start >= size_before - tail) add(spans[i], text_of(region).size() - size_before);
    }
    first_before = first;
  }
  return spans;
}

}  // namespace kiln::impl::secrets
