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
std::string AsGoReadsIt(std::string_view text) {
  std::string read;
  while (!text.empty()) {
    const size_t length = Utf8Length(text);
    read += length == 0 ? "\ufffd" : text.substr(0, length);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return read;
}

}  // namespace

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
  std::string joined;
  std::vector<uint64_t> starts;
  for (const std::string& region : regions) {
    starts.push_back(joined.size());
    joined += region;
  }
  const Bytes haystack(joined.begin(), joined.end());  // With nothing after it.
  const uint64_t words = kiln_scan_row_words(rules.get());
  std::vector<uint32_t> presence((regions.size() * words) + 1, ~0U);
  Bytes admitted(regions.size() + 1, 7);
  kiln_scan_batch batch{sizeof batch,    haystack.data(), nullptr,       0,
                        haystack.size(), starts.data(),   starts.size(), presence.data(),
                        presence.size(), admitted.data()};
  UniqueBuffer resident;
  if (IsWrappedVariant() && !haystack.empty()) {
    resident = NewBuffer(context, haystack.size());
    WriteBuffer(resident.get(), std::span(haystack));
    batch.haystack = nullptr;
    batch.haystack_buffer = resident.get();
  }
  uint64_t bits = 0;
  Check(kiln_scan_run(session.get(), &batch, &bits));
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

bool Re2Accepts(const std::string& pattern, uint64_t flags) {
  return RE2(pattern, OptionsFor(flags)).ok();
}

Answers Re2(const Strings& patterns, const Strings& regions, uint64_t flags) {
  const bool is_utf8 = flags == KILN_SCAN_UTF8;
  Strings texts = regions;
  if (is_utf8) std::ranges::transform(regions, texts.begin(), AsGoReadsIt);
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
