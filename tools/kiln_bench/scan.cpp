#include "common/tool.hpp"
#include "core/clock.hpp"
#include "kiln_bench/device.hpp"
#include "kiln_bench/hyperscan.hpp"
#include "kiln_bench/texts.hpp"
#include "reading/input.hpp"

namespace kiln::impl::tools {
namespace {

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

// Times Kiln on each provider, and the peer, over a corpus that is cut at `starts`.
std::vector<Contender> Compare(const BenchSettings& settings, const scan::Rules& compiled,
                               const PeerScan& hyperscan, const Corpus& corpus,
                               const std::vector<uint64_t>& starts) {
  const std::string_view text = corpus.text;
  const auto detail = [&](uint64_t pairs) {
    return fmt::format("{}{} regions, {} bits", corpus.kind.empty() ? "" : corpus.kind + ", ",
                       starts.size(), pairs);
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
    const auto find = [&, session] { return session.Find(text, starts).size(); };
    contenders.push_back(
        Repeating("find", device.provider, fmt::format("{} spans", find()), text.size(), find));
    contenders.back().api = device.api_name();
    if (!settings.extended) continue;
    if (device.provider.type != KILN_TYPE_CPU) {
      const Pinned<char> pinned(device.context, text.size());
      std::ranges::copy(text, pinned.begin());
      contenders.push_back(
          device.WaitingRow("in pinned", detail(pairs), text.size(), [&, session, pinned] {
            pairs = session.Scan({pinned.data(), pinned.size()}, starts).size();
          }));
    }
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
    regions.push_back(
        text.substr(starts[i], (i + 1 < starts.size() ? starts[i + 1] : text.size()) - starts[i]));
  }
  if (hyperscan) {
    Contender& peer = contenders.emplace_back(Repeating("peer", Providers().back(), "", text.size(),
                                                        [&] { pairs = hyperscan(regions); }));
    peer.name = "Hyperscan";
    peer.provider = -1;
    peer.detail = detail(pairs);
  }
  Measure(contenders, settings.schedule);
  return contenders;
}

}  // namespace

std::vector<Contender> BenchScan(const BenchSettings& settings) {
  const uint64_t size =
      std::min(settings.size != 0 ? settings.size : 64 * kMiB, KILN_SCAN_MAX_BATCH_BYTES);
  const RuleFile file = settings.rules.empty() ? GeneratedRules() : ReadRules(settings.rules);
  const Corpus corpus =
      settings.paths.empty() ? GeneratedCode(size) : ReadCorpus(settings.paths, size);
  const Stopwatch compiling;
  const scan::Rules compiled = Compile(file, {.skip_refused = true, .cache_dir = ""});
  Say(fmt::format("{} rules compiled in {:.2f} s", file.rules.size(), compiling.seconds()));
  const PeerScan hyperscan = Hyperscan(file.rules, Providers().back().compute_units);

  std::vector<uint64_t> pages(DivideUp(corpus.text.size(), 4096));
  for (size_t i = 0; i < pages.size(); ++i) pages[i] = 4096 * i;
  std::vector<Contender> rows;
  for (const std::vector<uint64_t>& starts : {corpus.starts, pages, {0}}) {
    Append(rows, Compare(settings, compiled, hyperscan, corpus, starts));
  }
  // A report has time only for the rows above.
  if (!settings.paths.empty() || settings.extended) return rows;
  for (const Corpus& other : GeneratedKinds(std::min(size, 16 * kMiB))) {
    Append(rows, Compare(settings, compiled, hyperscan, other, other.starts));
  }
  return rows;
}

}  // namespace kiln::impl::tools
