#include "scan/syntax/unicode.hpp"

namespace kiln::impl::scan {
namespace {

struct NamedRun {
  uint32_t first, last;
  char name[28];  // A pointer here would have to be relocated by the loader.
};

struct OtherCase {
  uint32_t character, other;
};

// tools/embed/unicode.cpp makes these tables, each in ascending order.
#include "scan/unicode_tables.inc"

}  // namespace

std::string_view UnicodeVersion() { return kVersion; }

std::optional<CodePoints> UnicodeClass(std::string_view name) {
  if (name == "Any") return CodePoints().Negated();
  CodePoints members;
  for (const NamedRun& run : kCategories) {
    const std::string_view category = run.name;
    if (name == category || name == category.substr(0, 1)) members.Add(run.first, run.last);
  }
  for (const NamedRun& run : kScripts) {
    if (name == run.name) members.Add(run.first, run.last);
  }
  if (members.empty()) return std::nullopt;
  return members;
}

CodePoints WithOtherCases(const CodePoints& characters) {
  CodePoints all = characters;
  for (const auto& [first, last] : characters.ranges()) {
    const auto* entry = std::ranges::lower_bound(kOtherCases, first, {}, &OtherCase::character);
    for (; entry != std::end(kOtherCases) && entry->character <= last; ++entry) {
      if (entry->other < first || entry->other > last) all.Add(entry->other, entry->other);
    }
  }
  return all;
}

}  // namespace kiln::impl::scan
