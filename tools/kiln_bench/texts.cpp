#include "kiln_bench/texts.hpp"

#include <fmt/core.h>

#include <functional>
#include <random>

namespace kiln::impl::tools {
namespace {

// A seed gives the same text on every system.
class Writer {
 public:
  explicit Writer(uint32_t seed) : random_(seed) {}

  uint32_t Below(uint32_t limit) { return static_cast<uint32_t>(random_() % limit); }

  std::string From(std::string_view alphabet, size_t length) {
    std::string text(length, ' ');
    for (char& c : text) c = alphabet[random_() % alphabet.size()];
    return text;
  }

  std::string Word(size_t length) {
    return From("eeeeetttttaaaiiiooonnnsssrrrllccddhumpfgbwyvkx", length);
  }

  // In `form`, # stands for a digit, % for a hex digit, ~ for one of base64 and @ for a word.
  std::string Filled(std::string_view form) {
    constexpr std::string_view kDigits =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ+/";
    std::string text;
    for (const char c : form) {
      const size_t kind = std::string_view("#%~").find(c);
      if (kind != std::string_view::npos) {
        text += From(kDigits.substr(0, std::array{10U, 16U, 64U}.at(kind)), 1);
      } else {
        text += c == '@' ? Word(3 + Below(6)) : std::string(1, c);
      }
    }
    return text;
  }

  // The bytes resemble machine code and its tables: short values between zeros, and some names.
  std::string Binary() {
    std::string text = Below(8) == 0 ? Filled("@_@") : "";
    for (uint32_t count = Below(12); count > 0; --count) text += static_cast<char>(Below(256));
    return text.append(Below(8), '\0');
  }

 private:
  std::mt19937 random_;
};

Corpus Repeat(std::string kind, uint64_t size, uint64_t file_size,
              const std::function<std::string()>& piece) {
  Corpus corpus{.kind = std::move(kind), .text = "", .starts = {0}};
  while (corpus.text.size() < size) {
    if (corpus.text.size() >= corpus.starts.back() + file_size) {
      corpus.starts.push_back(corpus.text.size());
    }
    corpus.text += piece();
  }
  corpus.text.resize(size);
  return corpus;
}

}  // namespace

RuleFile GeneratedRules() {
  Writer writer(1);
  std::vector<std::string> regexes{R"(\b[0-9a-f]{48}\b)", R"(\b\d{9}:[\w-]{35}\b)",
                                   R"(\b[A-Z0-9]{20}\.[a-z]{4}\b)"};
  for (uint64_t i = regexes.size(); i < 200; ++i) {
    const std::string word = writer.Word(4 + (i % 5));
    regexes.push_back(
        i % 2 == 0 ? fmt::format(R"(\b{}_[A-Za-z0-9]{{{}}}\b)", word, 20 + (i % 30))
                   : fmt::format(R"((?i){}[\w .-]{{0,20}}[=:]\s{{0,5}}[a-f0-9]{{32}})", word));
  }
  RuleFile file;
  for (const std::string& regex : regexes) {
    file.rules.push_back({.id = regex, .regex = regex, .line = file.rules.size() + 1});
  }
  return file;
}

Corpus GeneratedCode(uint64_t size) {
  Writer writer(2);
  return Repeat("", size, 12'000, [&] {
    const std::string word = writer.Word(1 + writer.Below(9));
    return word + writer.From("      __\n(),;.=:", 1);
  });
}

std::vector<Corpus> GeneratedKinds(uint64_t size) {
  constexpr uint64_t kFileSize = 250'000;
  const std::string uuid = "%%%%%%%%-%%%%-%%%%-%%%%-%%%%%%%%%%%%";
  const std::vector<std::pair<std::string, std::string>> forms{
      {"lock file", fmt::format("\"@-@\": {{\n  \"version\": \"#.##.#\",\n  \"integrity\": "
                                "\"sha512-{0:~<86}==\",\n  \"checksum\": \"{0:%<64}\"\n}},\n",
                                "")},
      {"logs", fmt::format("192.0.2.## [10:##:##] \"GET /api/v1/@/###### HTTP/1.1\" 200 #### "
                           "id={} trace={:%<32}\n",
                           uuid, "")},
      {"base64", fmt::format(R"({{"image/png": "{:~<80000}"}})", "")},
      {"digits", "################,################,################\n"},
      {"UUIDs", uuid + "\n"},
      {"hex", std::string(1000, '%')},
      {"base64 of zeros", fmt::format("{0:A<4000}{0:~<400}", "")}};
  Writer writer(3);
  std::vector<Corpus> kinds{Repeat("binary", size, kFileSize, [&] { return writer.Binary(); })};
  for (const auto& form : forms) {
    kinds.push_back(
        Repeat(form.first, size, kFileSize, [&] { return writer.Filled(form.second); }));
  }
  return kinds;
}

}  // namespace kiln::impl::tools
