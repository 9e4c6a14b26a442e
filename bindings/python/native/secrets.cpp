// lib/secrets, for texts, columns and paths.
#include <nanobind/stl/map.h>

#include "answers.hpp"
#include "core/clock.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "secrets/filter/baseline.hpp"
#include "secrets/filter/ignore_list.hpp"
#include "secrets/filter/redact.hpp"
#include "secrets/read/folders.hpp"

namespace kiln::python {
namespace {

namespace secrets = impl::secrets;
using secrets::Finding;

struct Detector {
  secrets::Detector compiled;
  bool obeys_marker;
  bool shows_secrets;
  uint32_t most_rounds;
  std::atomic<uint64_t> bytes_scanned = 0;
};

// An empty `config` stands for the built-in rules.
Detector* Load(const nb::bytes& config, const nb::bytes& default_config, bool obeys_marker,
               bool shows_secrets, uint32_t most_rounds) {
  const auto find_default = [fallback = ToString(default_config)](const std::string& why) {
    if (!fallback.empty()) return fallback;
    impl::Fail(KILN_ERROR_INVALID_ARGUMENT, "{}; give gitleaks' default config as default_config",
               why);
  };
  const secrets::ConfigSource source{.name = ToString(config), .find_default = find_default};
  const nb::gil_scoped_release released;
  return new Detector{secrets::Detector(LoadConfig(source)), obeys_marker, shows_secrets,
                      most_rounds};
}

std::vector<nb::str> ToStrs(const std::vector<std::string>& texts) {
  std::vector<nb::str> list(texts.size());
  std::ranges::transform(texts, list.begin(), ToStr);
  return list;
}

secrets::Search::Options OptionsOf(Detector& detector, const Device& device,
                                   std::vector<Finding>& found) {
  const auto context_for = [&](uint64_t bytes) {
    detector.bytes_scanned += bytes;
    return device.context;
  };
  const auto tick = [clock = impl::Stopwatch()]() mutable {
    // Taking the GIL is slow if other threads want it.
    if (clock.seconds() < 0.05) return;
    clock = {};
    CheckSignals();
  };
  return {.obeys_marker = detector.obeys_marker,
          .most_rounds = detector.most_rounds,
          .context_for = context_for,
          .found = [&](Finding finding) { found.push_back(std::move(finding)); },
          .tick = tick};
}

// The findings of some rows, and for each a span that covers its secret. A span's pattern is the
// index of its finding, and they are in order of row and start.
struct InRows {
  std::vector<Finding> findings;
  std::vector<scan::Span> spans;
};

void Sort(std::vector<scan::Span>& spans) {
  std::ranges::stable_sort(spans, {},
                           [](const scan::Span& s) { return std::pair(s.region, s.start); });
}

InRows FindIn(const Rows& rows, Detector& detector, const Device& device, bool is_redacting) {
  InRows found;
  secrets::Search::Options options = OptionsOf(detector, device, found.findings);
  // Whoever wrote a row must not decide that it stays as it is.
  options.obeys_marker = detector.obeys_marker && !is_redacting;
  options.drops_generic = !is_redacting;
  secrets::Search search(detector.compiled, std::move(options));
  for (size_t row = 0; row < rows.size(); ++row) {
    if (rows.kinds[row] == Rows::Kind::kNull) continue;
    if (impl::Utf16Order(rows[row]) && rows[row].substr(2, 2).find('\0') != std::string::npos)
      impl::Fail(KILN_ERROR_INVALID_ARGUMENT, "a text is in UTF-16; decode it first");
    search.Add({.index = row}, rows[row]);
  }
  search.Finish();
  for (const secrets::Unread& unread : search.tally().errors)
    throw Failure(KILN_ERROR_IO, unread.reason);
  if (search.tally().gaps.contains(secrets::Gap::kDeepEncoding))
    device.warnings->Put("a text is encoded more deeply than max_decode_depth");
  for (const Finding& finding : found.findings) {
    found.spans.push_back({finding.origin->index, found.spans.size(), finding.sensitive.start,
                           finding.sensitive.end});
  }
  Sort(found.spans);
  return found;
}

// These are the fields of the package's Finding, but for its row.
nb::dict FieldsOf(const Finding& finding, const Detector& detector, secrets::Span secret) {
  const auto as_text = [](std::string_view bytes) { return ObjectOf(bytes, Rows::Kind::kText); };
  nb::dict fields;
  fields["rule"] = ToStr(finding.rule->id);
  fields["description"] = ToStr(finding.rule->description);
  fields["path"] = finding.origin->path.empty() ? nb::none() : as_text(finding.origin->path);
  fields["line"] = finding.start.line;
  fields["column"] = finding.start.character;
  fields["start"] = secret.start;
  fields["end"] = secret.end;
  const bool is_whole = detector.shows_secrets || finding.is_of_path();
  fields["match"] = as_text(is_whole ? finding.match : RedactedMatch(finding));
  fields["secret"] = detector.shows_secrets ? as_text(finding.secret) : nb::none();
  fields["tags"] = nb::tuple(nb::cast(ToStrs(finding.Tags())));
  return fields;
}

std::vector<nb::dict> ListFindings(Detector& detector, const Device& device,
                                   const nb::handle& texts, const nb::callable& as_bytes) {
  ListReader reader(texts, as_bytes);
  std::vector<nb::dict> list;
  ForEachBatch(reader, [&](const Rows& rows, uint64_t before) {
    InRows found = FindIn(rows, detector, device, /*is_redacting=*/false);
    CountCharacters(rows, found.spans);
    const nb::gil_scoped_acquire held;
    for (const scan::Span& span : found.spans) {
      list.push_back(FieldsOf(found.findings[span.pattern], detector, {span.start, span.end}));
      list.back()["row"] = before + span.region;
    }
  });
  return list;
}

struct Cell {
  uint64_t region;
  const secrets::Rule* rule;
  uint64_t start;
  uint64_t end;
};

Column RulesOf(const std::vector<Cell>& cells) {
  std::string ids;
  std::vector<int64_t> offsets{0};
  for (const Cell& cell : cells) offsets.push_back(std::ssize(ids += cell.rule->id));
  return {
      .format = "U",
      .name = "rule",
      .length = std::ssize(cells),
      .buffers = {nullptr, Column::BufferOf(std::move(offsets)), Column::BufferOf(std::move(ids))}};
}

Column ColumnOfFindings(Detector& detector, const Device& device, const nb::handle& texts) {
  const auto ask = [&](const Rows& rows) {
    const InRows found = FindIn(rows, detector, device, /*is_redacting=*/false);
    std::vector<Cell> cells;
    cells.reserve(found.spans.size());
    for (const scan::Span& span : found.spans)
      cells.push_back({span.region, found.findings[span.pattern].rule, span.start, span.end});
    return cells;
  };
  return ListsOf(texts, ask, [](const std::vector<Cell>& cells) {
    return Column{.format = "+s",
                  .name = "item",
                  .length = std::ssize(cells),
                  .children = {RulesOf(cells), FieldOf(cells, &Cell::start, "start"),
                               FieldOf(cells, &Cell::end, "end")}};
  });
}

// A row may repeat a secret without the words that its rule knows it by.
void AddRepeats(const Rows& rows, InRows& found) {
  for (auto first = found.findings.begin(); first != found.findings.end();) {
    const uint64_t row = first->origin->index;
    secrets::SecretSet known;
    for (; first != found.findings.end() && first->origin->index == row; ++first)
      known.Add(first->secret);
    const std::string_view text = rows[row];
    for (size_t at = 0; at < text.size(); ++at) {
      if (const size_t size = known.LongestAt(text, at))
        found.spans.push_back({row, 0, at, at + size});
    }
  }
  Sort(found.spans);
}

Replacer RedactorOf(Detector& detector, const Device& device, const std::string& replacement) {
  return [&](const Rows& rows) {
    InRows found = FindIn(rows, detector, device, /*is_redacting=*/true);
    AddRepeats(rows, found);
    return scan::ReplaceSpans(rows.haystack, rows.starts, found.spans, replacement);
  };
}

nb::list RedactList(Detector& detector, const Device& device, const nb::handle& texts,
                    const nb::callable& as_bytes, const std::string& replacement) {
  return ReplacedList(texts, as_bytes, RedactorOf(detector, device, replacement));
}

Column RedactColumn(Detector& detector, const Device& device, const nb::handle& texts,
                    const std::string& replacement) {
  ColumnReader reader(texts);
  return ReplacedColumn(reader, RedactorOf(detector, device, replacement));
}

// The findings, the counts of what was left out, the errors and the warnings.
using PathsAnswer = std::tuple<std::vector<nb::dict>, std::map<std::string, uint64_t>,
                               std::vector<nb::str>, std::vector<nb::str>>;

PathsAnswer ScanPaths(Detector& detector, const Device& device, const std::vector<nb::bytes>& given,
                      const nb::bytes& baseline_path) {
  std::vector<std::string> paths(given.size());
  std::ranges::transform(given, paths.begin(), ToString);
  const std::string baseline_file = ToString(baseline_path);
  std::vector<Finding> found;
  secrets::Tally tally;
  secrets::IgnoreList ignore_list;
  uint64_t known = 0;
  {
    const nb::gil_scoped_release released;
    for (const std::string& path : paths) ignore_list.ReadIn(path);
    secrets::Baseline baseline;
    if (!baseline_file.empty()) baseline = {baseline_file, paths};
    std::vector<std::string> own = detector.compiled.config().files;
    own.push_back(baseline_file);
    secrets::Search search(detector.compiled, OptionsOf(detector, device, found));
    secrets::Opener opener(search, {});
    AddPaths(paths, secrets::OwnFiles(own), /*follows_links=*/false, opener);
    search.Finish();
    tally = search.tally();
    known = std::erase_if(found, [&](const Finding& finding) {
      return ignore_list.Has(finding) || baseline.Take(finding);
    });
  }
  PathsAnswer answer;
  auto& [findings, left_out, errors, warnings] = answer;
  for (const Finding& finding : found)
    findings.push_back(FieldsOf(finding, detector, finding.sensitive));
  for (const auto& [gap, count] : tally.gaps) left_out[WordsFor(gap).key] = count;
  if (known != 0) left_out["known_findings"] = known;
  for (const auto& [origin, reason] : tally.errors)
    errors.push_back(ToStr(impl::Printable(origin.path) + ": " + reason));
  warnings = ToStrs(ignore_list.warnings());
  return answer;
}

}  // namespace

void DefineSecrets(nb::module_& module) {
  nb::class_<Detector>(module, "Detector")
      .def_static("load", Load)
      .def("warnings",
           [](const Detector& detector) { return ToStrs(detector.compiled.config().warnings); })
      .def("bytes_scanned", [](const Detector& detector) { return detector.bytes_scanned.load(); })
      .def("scan_list", ListFindings)
      .def("scan_column", ColumnOfFindings)
      .def("redact_list", RedactList)
      .def("redact_column", RedactColumn)
      .def("scan_paths", ScanPaths);
}

}  // namespace kiln::python
