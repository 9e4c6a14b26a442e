#include <random>

#include "common/input.hpp"
#include "common/tool.hpp"
#include "core/clock.hpp"
#include "kiln_bench/device.hpp"
#include "kiln_bench/hyperscan.hpp"

namespace kiln::tools {
namespace {

struct Corpus {
  std::string text;
  std::vector<uint64_t> starts;
};

Corpus ReadCorpus(const std::vector<std::string>& paths, uint64_t size) {
  Corpus corpus;
  Walker walker(paths);
  for (auto entry = walker.Next(); entry && corpus.text.size() < size; entry = walker.Next()) {
    try {
      if (!entry->error.empty()) throw Failure(KILN_ERROR_IO, entry->error);
      corpus.starts.push_back(corpus.text.size());
      corpus.text += InputFile(entry->path).ReadAll(size - corpus.text.size());
    } catch (const Failure& failure) {
      Fail(KILN_ERROR_IO, "{}: {}", Printable(entry->path), failure.what());
    }
  }
  if (corpus.text.empty()) Fail(KILN_ERROR_INVALID_ARGUMENT, "there is no text to scan");
  return corpus;
}

// Without rules or paths of the user's: rules like a secret scanner's, and text like source code.
std::string RandomWord(std::mt19937& random, size_t length) {
  constexpr std::string_view kLetters = "eeeeetttttaaaiiiooonnnsssrrrllccddhumpfgbwyvkx";
  std::string word(length, ' ');
  for (char& letter : word) letter = kLetters[random() % kLetters.size()];
  return word;
}

std::vector<Rule> GeneratedRules() {
  std::mt19937 random(1);
  std::vector<Rule> rules;
  for (uint64_t i = 0; i < 200; ++i) {
    const std::string word = RandomWord(random, 4 + (i % 5));
    rules.push_back({word,
                     i % 2 == 0
                         ? fmt::format(R"(\b{}_[A-Za-z0-9]{{{}}}\b)", word, 20 + (i % 30))
                         : fmt::format(R"((?i){}[\w .-]{{0,20}}[=:]\s{{0,5}}[a-f0-9]{{32}})", word),
                     i});
  }
  return rules;
}

Corpus GeneratedCorpus(uint64_t size) {
  std::mt19937 random(2);
  constexpr std::string_view kBetween = "      __\n(),;.=:";
  Corpus corpus{"", {0}};
  while (corpus.text.size() < size) {
    if (random() % 2000 == 0) corpus.starts.push_back(corpus.text.size());
    corpus.text += RandomWord(random, 1 + (random() % 9)) + kBetween[random() % kBetween.size()];
  }
  corpus.text.resize(size);
  return corpus;
}

}  // namespace

std::vector<Contender> BenchScan(const BenchSettings& settings) {
  const uint64_t size =
      std::min(settings.size != 0 ? settings.size : 64 * kMiB, KILN_SCAN_MAX_BATCH_BYTES);
  const std::vector<Rule> rules =
      settings.rules.empty() ? GeneratedRules() : ReadRules(settings.rules);
  const Corpus corpus =
      settings.paths.empty() ? GeneratedCorpus(size) : ReadCorpus(settings.paths, size);
  const std::string_view text = corpus.text;
  const Stopwatch compiling;
  const scan::Rules compiled = Compile(rules, settings.rules);
  Say(fmt::format("{} rules compiled in {:.2f} s", rules.size(), compiling.seconds()));
  const kiln_provider_info host = Providers().back();
  const PeerScan hyperscan = Hyperscan(rules, host.compute_units);

  std::vector<uint64_t> pages(DivideUp(text.size(), 4096));
  for (size_t i = 0; i < pages.size(); ++i) pages[i] = 4096 * i;
  std::vector<Contender> rows;
  for (const std::vector<uint64_t>& starts : {corpus.starts, pages, {0}}) {
    const auto detail = [&](uint64_t pairs) {
      return fmt::format("{} regions, {} bits", starts.size(), pairs);
    };
    std::vector<Contender> contenders;
    uint64_t pairs = 0;
    for (const uint32_t id : settings.providers) {
      const BenchDevice device(id, settings);
      const scan::Session session(device.context, compiled);
      contenders.push_back(Repeating("scan", device.provider, "", text.size(),
                                     [&, session] { pairs = session.Scan(text, starts).size(); }));
      contenders.back().detail = detail(pairs);
      contenders.back().api = device.api_name();
      if (!settings.extended) continue;
      const Buffer<char> resident(device.context, text);
      contenders.push_back(
          Repeating("resident", device.provider, detail(pairs), text.size(),
                    [&, session, resident] { pairs = session.Scan(resident, starts).size(); }));
      contenders.back().api = device.api_name();
      contenders.push_back(device.CopyRow("of the text", text.size(), 2 * text.size()));
    }
    std::vector<std::string_view> regions;
    regions.reserve(starts.size());
    for (size_t i = 0; i < starts.size(); ++i) {
      regions.push_back(text.substr(
          starts[i], (i + 1 < starts.size() ? starts[i + 1] : text.size()) - starts[i]));
    }
    if (hyperscan) {
      Contender& peer = contenders.emplace_back(
          Repeating("peer", host, "", text.size(), [&] { pairs = hyperscan(regions); }));
      peer.name = "Hyperscan";
      peer.provider = -1;
      peer.detail = detail(pairs);
    }
    Measure(contenders, settings.schedule);
    Append(rows, contenders);
  }
  return rows;
}

}  // namespace kiln::tools
