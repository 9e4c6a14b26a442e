// Seeded patterns and texts, with RE2 as the oracle.
#pragma once

#include "scan/scanning.hpp"

namespace kiln::test {

inline Strings ByteAtoms() {
  return {"a",
          "a",
          "b",
          "b",
          "c",
          "ab",
          "bca",
          "A",
          "_",
          "0",
          " ",
          "-",
          "\\n",
          "\\x00",
          "\\xff",
          ".",
          "\\C",
          "\\w",
          "\\W",
          "\\d",
          "\\s",
          "\\S",
          "[ab]",
          "[^a]",
          "[^\\w\\n]",
          "[a-c_]",
          "[[:upper:]]",
          "[[:^alpha:]]",
          "[^\\x00-\\xff]"};
}

inline Strings Utf8Atoms() {
  return {"a",       "k",      "s",       "é",     "Я",     "€",      "😀",           " ",
          ".",       ".",      ".",       "\\w",   "\\W",   "\\S",    "\\xe9",        "\\x{fffd}",
          "[^a]",    "[^é]",   "[^\\n€]", "[a-z]", "[а-я]", "[à-😀]", "[[:^alpha:]]", "\\p{Greek}",
          "\\p{Sc}", "\\P{Sc}"};
}

class Generator {
 public:
  explicit Generator(uint64_t seed, Strings atoms = ByteAtoms())
      : random_(seed), atoms_(std::move(atoms)) {}

  uint64_t Below(uint64_t limit) { return random_() % limit; }
  std::string OneOf(const Strings& choices) { return choices[Below(choices.size())]; }

  std::string Pattern(int depth) {
    static const Strings assertions{"\\b",  "\\b", "\\B",  "^",    "$",    "\\A",
                                    "(?U)", "\\z", "(?i)", "(?m)", "(?s)", "(?-i)"};
    static const Strings repeats{"*",   "+",    "?",     "*?",     "+?",  "{0}",
                                 "{2}", "{3,}", "{0,3}", "{2,5}?", "{9}", "??"};
    std::string pattern;
    for (uint64_t items = depth == 0 ? 2 + Below(6) : Below(4); items > 0; --items) {
      const uint64_t kind = Below(10);
      if (kind < 2) {
        pattern += OneOf(assertions);
        continue;
      }
      if (kind < 4 && depth < 2) {
        pattern += OneOf({"(", "(?:", "(?i:", "(?ms:"}) + Pattern(depth + 1);
        while (Below(2) == 0) pattern += "|" + Pattern(depth + 1);
        pattern += ")";
      } else {
        pattern += OneOf(atoms_);
      }
      if (Below(3) == 0) pattern += OneOf(repeats);
    }
    return pattern;
  }

  Strings Patterns(size_t count) {
    Strings patterns(count);
    for (std::string& pattern : patterns) pattern = Pattern(0);
    return patterns;
  }

  std::string Text(size_t size,
                   const std::string& alphabet = std::string("aaaabbbccAB_0 -\n\0\xff\v", 19)) {
    std::string text(size, ' ');
    for (char& c : text) c = alphabet[Below(alphabet.size())];
    return text;
  }

  Strings Texts(size_t count, size_t longest) {
    Strings texts(count);
    for (std::string& text : texts) text = Text(Below(Below(3) == 0 ? 4 : longest));
    return texts;
  }

 private:
  std::mt19937_64 random_;
  Strings atoms_;
};

// Characters of each length, the two that fold to ASCII, and every kind of broken sequence.
inline std::string MixedText(Generator& generate, size_t count) {
  static const Strings parts{"a",
                             "a",
                             "k",
                             "s",
                             "S",
                             " ",
                             "\n",
                             "é",
                             "é",
                             "É",
                             "я",
                             "€",
                             "😀",
                             "\u212a",
                             "\u017f",
                             "\ufffd",
                             "\xff",
                             "\x80",
                             "\xc3",
                             "\xe2\x82",
                             "\xc0\xaf",
                             "\xe0\x9f\xbf",
                             "\xed\xa0\x80",
                             "\xf0\x8f\xbf\xbf",
                             "\xf4\x90\x80\x80",
                             "\xf0\x9f\x98"};
  std::string text;
  for (size_t i = 0; i < count; ++i) text += generate.OneOf(parts);
  return text;
}

struct ScanDevice {
  // As a batch, and as streams in pieces of up to `piece` bytes. Returns RE2's answers.
  Answers ComparePresence(const Scanner& scanner, const Strings& patterns, const Strings& regions,
                          size_t piece) const {
    Answers expected = Re2(patterns, regions, flags);
    ExpectSame(scanner.Batch(regions), expected, patterns, regions);
    if (piece != 0) ExpectSame(scanner.Streams(regions, piece), expected, patterns, regions);
    return expected;
  }

  // The same, and also for the spans.
  Answers Compare(const Strings& patterns, const Strings& regions, size_t piece = 0) const {
    const Scanner scanner(context.get(), patterns, flags);
    const Spans spans = Re2Spans(patterns, regions, flags);
    // The GPU shape's two ways take turns.
    for (int turn = 0; turn < 2; ++turn)
      ExpectSame(scanner.Find(regions), spans, patterns, regions);
    if (piece != 0) ExpectSame(scanner.Finders(regions, piece), spans, patterns, regions);
    return ComparePresence(scanner, patterns, regions, piece);
  }

  uint64_t flags = 0;
  UniqueContext context = Open(VariantUnderTest());
};

}  // namespace kiln::test
