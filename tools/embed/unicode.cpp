// Prints the tables that lib/scan/syntax/unicode.cpp includes. They come from the build machine's
// ICU, so the library does not need ICU when it runs.
#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include <cstdio>
#include <map>
#include <string_view>
#include <vector>

namespace {

// Prints the runs of characters that have one value of a property.
void PrintRuns(UProperty property, UPropertyNameChoice form, int32_t unassigned) {
  for (UChar32 first = 0, end = 0; first <= UCHAR_MAX_VALUE; first = end) {
    const int32_t value = u_getIntPropertyValue(first, property);
    while (end <= UCHAR_MAX_VALUE && u_getIntPropertyValue(end, property) == value) ++end;
    if (value == unassigned) continue;
    std::printf("{%d, %d, \"%s\"},\n", first, end - 1,
                u_getPropertyValueName(property, value, form));
  }
}

// Prints, for each character, the others that simple case folding makes equal to it.
void PrintOtherCases() {
  std::map<UChar32, std::vector<UChar32>> by_folded;
  for (UChar32 c = 0; c <= UCHAR_MAX_VALUE; ++c) {
    const UChar32 folded = u_foldCase(c, U_FOLD_CASE_DEFAULT);
    if (folded != c) by_folded.try_emplace(folded, 1, folded).first->second.push_back(c);
  }
  std::multimap<UChar32, UChar32> others;
  for (const auto& [folded, cases] : by_folded) {
    for (const UChar32 one : cases) {
      for (const UChar32 other : cases) {
        if (other != one) others.emplace(one, other);
      }
    }
  }
  for (const auto& [one, other] : others) std::printf("{%d, %d},\n", one, other);
}

}  // namespace

int main() {
  std::printf("constexpr std::string_view kVersion = \"%s\";\n", U_UNICODE_VERSION);
  std::puts("constexpr NamedRun kCategories[]{");
  PrintRuns(UCHAR_GENERAL_CATEGORY, U_SHORT_PROPERTY_NAME, U_UNASSIGNED);
  std::puts("};\nconstexpr NamedRun kScripts[]{");
  PrintRuns(UCHAR_SCRIPT, U_LONG_PROPERTY_NAME, USCRIPT_UNKNOWN);
  std::puts("};\nconstexpr OtherCase kOtherCases[]{");
  PrintOtherCases();
  std::puts("};");
}
