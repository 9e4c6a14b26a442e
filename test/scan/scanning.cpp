#include "scan/scanning.hpp"

#include <re2/re2.h>

namespace kiln::test {
namespace {

RE2::Options OptionsFor(uint64_t flags) {
  RE2::Options options(RE2::Quiet);
  if (flags != KILN_SCAN_UTF8) options.set_encoding(RE2::Options::EncodingLatin1);
  return options;
}

// Go reads a stray byte as U+FFFD, where RE2 would match nothing.
struct Reading {
  Reading(std::string_view original, uint64_t flags) {
    for (size_t at = 0; at < original.size();) {
      const size_t length = flags == KILN_SCAN_UTF8 ? Utf8Length(original.substr(at)) : 1;
      offsets.push_back(at);
      text += length == 0 ? "\ufffd" : original.substr(at, length);
      offsets.resize(text.size(), std::string::npos);
      at += std::max<size_t>(length, 1);
    }
    offsets.push_back(original.size());
  }

  std::string text;
  std::vector<size_t> offsets;  // Each byte's in the original, or npos within a character.
};

// The regions as a batch, with nothing after its haystack.
struct Joined {
  Joined(kiln_context* context, const Strings& regions) {
    std::string all;
    for (const std::string& region : regions) {
      starts.push_back(all.size());
      all += region;
    }
    haystack = Bytes(all.begin(), all.end());
    batch.haystack_size = haystack.size();
    batch.region_starts = starts.data();
    batch.region_count = starts.size();
    if (IsWrappedVariant() && !haystack.empty()) {
      resident = NewBuffer(context, haystack.size());
      WriteBuffer(resident.get(), std::span(haystack));
      batch.haystack_buffer = resident.get();
    } else {
      batch.haystack = haystack.data();
    }
  }

  Bytes haystack;
  std::vector<uint64_t> starts;
  UniqueBuffer resident;
  kiln_scan_batch batch = Sized<kiln_scan_batch>();
};

}  // namespace

int32_t AddSpans(void* list, const kiln_scan_span* spans, uint64_t count) {
  for (const auto& [region, pattern, start, end] : std::span(spans, count)) {
    static_cast<Spans*>(list)->push_back({region, pattern, start, end});
  }
  return 0;
}

UniqueScanRules Compiled(const Strings& patterns, uint64_t flags, const char* cache_dir) {
  return CompileRules(std::vector<std::string_view>(patterns.begin(), patterns.end()), nullptr,
                      nullptr, flags, cache_dir);
}

Scanner::Scanner(kiln_context* owner, const Strings& patterns, uint64_t flags,
                 const char* cache_dir)
    : context(owner),
      count(patterns.size()),
      rules(Compiled(patterns, flags, cache_dir)),
      session(MakeScanSession(owner, rules.get())) {}

std::string Scanner::Answer(const uint32_t* row) const {
  std::string answer;
  for (size_t p = 0; p < count; ++p) answer += ((row[p / 32] >> (p % 32)) & 1) != 0 ? '1' : '0';
  return answer;
}

Answers Scanner::Batch(const Strings& regions) const {
  Joined joined(context, regions);
  const uint64_t words = kiln_scan_row_words(rules.get());
  std::vector<uint32_t> presence((regions.size() * words) + 1, ~0U);
  Bytes admitted(regions.size() + 1, 7);
  joined.batch.presence = presence.data();
  joined.batch.presence_words = presence.size();
  joined.batch.admitted = admitted.data();
  uint64_t bits = 0;
  Check(kiln_scan_run(session.get(), &joined.batch, &bits));
  BOOST_TEST(presence.back() == ~0U);
  Answers answers;
  Bytes any;
  for (size_t r = 0; r < regions.size(); ++r) {
    const auto set = std::ranges::count(answers.emplace_back(Answer(&presence[r * words])), '1');
    any.push_back(set != 0 ? 1 : 0);
    bits -= static_cast<uint64_t>(set);
  }
  any.push_back(7);
  BOOST_TEST(admitted == any);
  BOOST_TEST(bits == 0U);
  return answers;
}

Answers Scanner::Streams(const Strings& regions, size_t longest) const {
  const UniqueScanStream stream = MakeScanStream(session.get());
  std::mt19937_64 random(longest);
  std::vector<uint32_t> row(kiln_scan_row_words(rules.get()), ~0U);
  Answers answers;
  for (std::string_view rest : regions) {
    while (!rest.empty()) {
      const std::string_view piece = rest.substr(0, random() % (longest + 1));
      Check(kiln_scan_stream_write(stream.get(), piece.data(), piece.size()));
      rest.remove_prefix(piece.size());
    }
    Check(kiln_scan_stream_finish(stream.get(), row.data(), row.size()));
    answers.push_back(Answer(row.data()));
  }
  return answers;
}

Spans Scanner::Find(const Strings& regions) const {
  const Joined joined(context, regions);
  Spans spans;
  Check(kiln_scan_find(session.get(), &joined.batch, AddSpans, &spans));
  return spans;
}

Spans Scanner::Finders(const Strings& regions, size_t longest) const {
  std::mt19937_64 random(longest);
  Spans all;
  for (size_t region = 0; region < regions.size(); ++region) {
    Spans spans;
    const auto finder = detail::Create<UniqueScanFinder>(kiln_scan_finder_create, session.get(),
                                                         AddSpans, &spans, nullptr);
    for (std::string_view rest = regions[region]; !rest.empty();) {
      const std::string_view piece = rest.substr(0, random() % (longest + 1));
      Check(kiln_scan_finder_write(finder.get(), piece.data(), piece.size(), nullptr));
      rest.remove_prefix(piece.size());
    }
    Check(kiln_scan_finder_finish(finder.get()));
    for (const auto& span : spans) all.push_back({region, span[1], span[2], span[3]});
  }
  return all;
}

bool Re2Accepts(const std::string& pattern, uint64_t flags) {
  return RE2(pattern, OptionsFor(flags)).ok();
}

Answers Re2(const Strings& patterns, const Strings& regions, uint64_t flags) {
  const bool is_utf8 = flags == KILN_SCAN_UTF8;
  Strings texts = regions;
  for (std::string& text : texts) text = Reading(text, flags).text;
  Answers answers(regions.size());
  for (const std::string& pattern : patterns) {
    // RE2 would also start a match within a character.
    const RE2 oracle(is_utf8 ? R"(\A(?s:.*)(?:)" + pattern + ")" : pattern, OptionsFor(flags));
    if (!oracle.ok()) throw std::runtime_error("RE2 refuses " + pattern);
    for (size_t r = 0; r < regions.size(); ++r)
      answers[r] += RE2::PartialMatch(texts[r], oracle) ? '1' : '0';
  }
  return answers;
}

Spans Re2Spans(const Strings& patterns, const Strings& regions, uint64_t flags) {
  std::vector<Reading> readings;
  readings.reserve(regions.size());
  for (const std::string& region : regions) readings.emplace_back(region, flags);
  Spans spans;
  for (size_t pattern = 0; pattern < patterns.size(); ++pattern) {
    const RE2 oracle(patterns[pattern], OptionsFor(flags));
    for (size_t region = 0; region < regions.size(); ++region) {
      const auto& [text, offsets] = readings[region];
      re2::StringPiece match;
      size_t last_end = std::string::npos;
      for (size_t at = 0;
           at <= text.size() && oracle.Match(text, at, text.size(), RE2::UNANCHORED, &match, 1);) {
        const auto start = static_cast<size_t>(match.data() - text.data());
        const size_t end = start + match.size();
        at = match.empty() ? end + 1 : end;
        if (offsets[start] == std::string::npos || std::exchange(last_end, end) == end) continue;
        spans.push_back({region, pattern, offsets[start], offsets[end]});
      }
    }
  }
  std::ranges::sort(spans, {}, [](const auto& span) {
    return std::tuple(span[0], span[2], span[2] != span[3], span[1]);
  });
  return spans;
}

Spans Re2Groups(const std::string& pattern, const std::string& text) {
  const RE2 oracle(pattern, OptionsFor(0));
  std::vector<re2::StringPiece> parts(1 + oracle.NumberOfCapturingGroups());
  Spans groups(parts.size(), {0, 0, KILN_SCAN_NOWHERE, KILN_SCAN_NOWHERE});
  if (!oracle.Match(text, 0, text.size(), RE2::UNANCHORED, parts.data(),
                    static_cast<int>(parts.size())))
    return groups;
  for (size_t i = 0; i < parts.size(); ++i) {
    const auto start = static_cast<uint64_t>(parts[i].begin() - text.data());
    if (parts[i].data() != nullptr) groups[i] = {0, 0, start, start + parts[i].size()};
  }
  return groups;
}

void ExpectSame(const Spans& actual, const Spans& expected, const Strings& patterns,
                const Strings& regions) {
  const auto describe = [&](auto span, const Spans& all) -> std::string {
    if (span == all.end()) return "nothing";
    const auto [region, pattern, start, end] = *span;
    return fmt::format("{} from {} to {} in region {}: {}", Quote(patterns.at(pattern)), start, end,
                       region, Quote(regions.at(region).substr(0, 80)));
  };
  const auto [ours, theirs] = std::ranges::mismatch(actual, expected);
  BOOST_TEST((actual == expected),
             "Kiln has " << describe(ours, actual) << "; expected " << describe(theirs, expected));
}

void ExpectSame(const Answers& actual, const Answers& expected, const Strings& patterns,
                const Strings& regions) {
  BOOST_TEST_REQUIRE(actual.size() == regions.size());
  std::string differences;
  for (size_t r = 0; r < regions.size() && differences.size() < 1000; ++r) {
    for (size_t p = 0; p < patterns.size() && actual[r] != expected.at(r); ++p) {
      if (actual[r][p] == expected[r].at(p)) continue;
      differences += fmt::format("\n{} gives {} in region {}: {}", Quote(patterns[p]), actual[r][p],
                                 r, Quote(regions[r].substr(0, 80)));
    }
  }
  BOOST_TEST(differences.empty(), differences);
}

}  // namespace kiln::test
