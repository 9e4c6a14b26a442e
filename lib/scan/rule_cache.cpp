// Large rule sets take long to compile, so their tables are kept on disk.
#include "cl/embedded.hpp"
#include "scan/arguments.hpp"
#include "scan/syntax/unicode.hpp"

namespace kiln::impl::scan {
namespace {

constexpr std::string_view kKind = "rules";
constexpr std::string_view kCompilerDigest =
#include "scan/rule_compiler_digest.inc"
    ;

struct Compiled {
  Tables tables;
  std::vector<Refusal> refusals;
};

// An entry holds values as they lie in memory, and each list after its length.
struct Writer {
  void Value(const auto& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void Length(const auto& list) { Value(uint64_t{list.size()}); }
  void List(const auto& list) {
    Length(list);
    bytes.append(reinterpret_cast<const char*>(list.data()), std::span(list).size_bytes());
  }

  std::string bytes;
};

struct Reader {
  void Value(auto& value) { Fill(std::span(&value, 1)); }
  void Length(auto& list) {
    uint64_t length = 0;
    Value(length);
    list.resize(std::min<uint64_t>(length, rest.size()));
  }
  void List(auto& list) {
    Length(list);
    Fill(std::span(list));
  }
  void Fill(auto values) {
    const size_t got = rest.copy(reinterpret_cast<char*>(values.data()), values.size_bytes());
    if (got < values.size_bytes()) is_short = true;
    rest.remove_prefix(got);
  }

  std::string_view rest;
  bool is_short = false;
};

// The layout of an entry, for both directions.
void Transfer(auto& io, auto& compiled) {
  auto& tables = compiled.tables;
  io.Value(tables.filter.header);
  io.List(tables.filter.entries);
  io.List(tables.filter.coarse);
  io.List(tables.filter.slots);
  io.List(tables.filter.triggers);
  io.List(tables.headers);
  io.List(tables.dfa_cells);
  io.List(tables.nfa_words);
  io.List(tables.lengths);
  io.List(tables.in_every_region);
  io.List(tables.in_empty_region);
  io.Length(compiled.refusals);
  for (auto& refusal : compiled.refusals) {
    io.Value(refusal.pattern);
    io.Value(refusal.column);
    io.List(refusal.reason);
  }
}

// The kernel's source is in the key, since it changes whenever the tables' layout does.
std::string KeyOf(const Source& source) {
  Writer key;
  key.List(std::string_view(kiln_version()));
  key.List(kCompilerDigest);
  key.List(embedded::scan_cpu);
  key.List(UnicodeVersion());
  key.Value(source.encoding);
  key.Value(source.is_filtered);
  for (const std::string& pattern : source.patterns) key.List(pattern);
  return std::move(key.bytes);
}

std::optional<Compiled> FromEntry(std::string_view entry) {
  Reader reader{entry};
  Compiled compiled;
  Transfer(reader, compiled);
  if (reader.is_short || !reader.rest.empty()) return std::nullopt;
  return compiled;
}

// Fails if any pattern is refused, unless such patterns are to be skipped.
void ReportRefusals(const kiln_scan_patterns& patterns, std::span<const Refusal> refusals) {
  std::string lines;
  for (const auto& [pattern, column, reason] : refusals) {
    if (patterns.refused != nullptr)
      patterns.refused(patterns.user_data, pattern, column, reason.c_str());
    lines += fmt::format("\npattern {}, column {}: {}", pattern, column, reason);
  }
  if (lines.empty() || (patterns.flags & KILN_SCAN_SKIP_REFUSED) != 0) return;
  Fail(KILN_ERROR_INVALID_ARGUMENT, "some patterns are refused:{}", lines);
}

}  // namespace

Tables TablesFor(const kiln_scan_patterns& patterns, const Source& source) {
  const Logger log(nullptr, nullptr);
  const Cache cache(
      patterns.cache_dir != nullptr ? ToPath(patterns.cache_dir) : DefaultCacheDirectory(), log);
  const std::string key = KeyOf(source);
  if (std::optional<Compiled> kept = FromEntry(cache.Load(kKind, {key}).value_or(""))) {
    ReportRefusals(patterns, kept->refusals);
    return std::move(kept->tables);
  }
  const Automata automata(source);
  ReportRefusals(patterns, automata.refusals);
  Compiled compiled{.tables = BuildTables(automata.each, source.encoding),
                    .refusals = automata.refusals};
  // Smaller tables are made about as fast as a file is written.
  constexpr size_t kWorthKeeping = 50'000;
  constexpr size_t kMostEntries = 16;
  if (compiled.tables.dfa_cells.size() >= kWorthKeeping) {
    Writer writer;
    Transfer(writer, compiled);
    cache.Store(kKind, {key}, writer.bytes);
    cache.KeepNewest(kKind, kMostEntries);
  }
  return std::move(compiled.tables);
}

}  // namespace kiln::impl::scan
