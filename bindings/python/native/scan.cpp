#include "answers.hpp"

namespace kiln::python {
namespace {

scan::Rules CompilePatterns(const std::vector<nb::bytes>& patterns, bool utf8) {
  std::vector<std::string> texts;
  texts.reserve(patterns.size());
  for (const nb::bytes& pattern : patterns) texts.push_back(ToString(pattern));
  const nb::gil_scoped_release released;
  return scan::Rules(texts, {.utf8 = utf8, .skip_refused = true});
}

// A refusal is the pattern's index, the column and the reason.
using RefusalValues = std::tuple<uint64_t, uint64_t, nb::str>;

std::vector<RefusalValues> Refusals(const scan::Rules& rules) {
  std::vector<RefusalValues> list;
  for (const auto& [pattern, column, reason] : rules.skipped())
    list.emplace_back(pattern, column, ToStr(reason));
  return list;
}

// Each set is its rules, its patterns' indexes among all, and whether they take bytes.
using RuleSet = std::tuple<scan::Rules, std::vector<uint64_t>, bool>;

Scanner* Open(const Device& device, const std::vector<RuleSet>& sets) {
  std::vector<Scanner::Part> parts;
  parts.reserve(sets.size());
  for (const auto& [rules, patterns, takes_bytes] : sets)
    parts.push_back({{device.context, rules}, patterns, takes_bytes});
  return new Scanner(std::move(parts));
}

// Has a row for each item, and a column for each of its fields.
using Table = nb::ndarray<nb::numpy, int64_t, nb::ndim<2>>;

template <typename Item>
Table TableOf(std::vector<Item> items) {
  auto* const kept = new std::vector(std::move(items));
  const nb::capsule owner(kept,
                          [](void* own) noexcept { delete static_cast<std::vector<Item>*>(own); });
  return {kept->data(), {kept->size(), sizeof(Item) / sizeof(int64_t)}, owner};
}

std::tuple<uint64_t, Table> ScanList(Scanner& scanner, const nb::handle& texts,
                                     const nb::callable& as_bytes) {
  ListReader reader(texts, as_bytes);
  std::vector<scan::Match> all;
  const uint64_t count = ForEachBatch(reader, [&](const Rows& rows, uint64_t before) {
    Append(all, scanner.Scan(rows), rows, before);
  });
  return {count, TableOf(std::move(all))};
}

Table FindInList(Scanner& scanner, const nb::handle& texts, const nb::callable& as_bytes) {
  ListReader reader(texts, as_bytes);
  std::vector<scan::Span> all;
  ForEachBatch(reader, [&](const Rows& rows, uint64_t before) {
    std::vector<scan::Span> spans = scanner.Find(rows);
    CountCharacters(rows, spans);
    Append(all, spans, rows, before);
  });
  return TableOf(std::move(all));
}

scan::Replacements ReplacementsOf(const std::vector<nb::bytes>& with) {
  std::vector<std::string> texts(with.size());
  std::ranges::transform(with, texts.begin(), ToString);
  return texts;
}

Column ScanColumn(Scanner& scanner, const nb::handle& texts) {
  return ListsOf(texts, std::bind_front(&Scanner::Scan, &scanner), [](const auto& matches) {
    return FieldOf(matches, &scan::Match::pattern, "item");
  });
}

Column FindInColumn(Scanner& scanner, const nb::handle& texts) {
  return ListsOf(texts, std::bind_front(&Scanner::Find, &scanner), [](const auto& spans) {
    return Column{.format = "+s",
                  .name = "item",
                  .length = std::ssize(spans),
                  .children = {FieldOf(spans, &scan::Span::pattern, "pattern"),
                               FieldOf(spans, &scan::Span::start, "start"),
                               FieldOf(spans, &scan::Span::end, "end")}};
  });
}

Replacer ReplacerOf(Scanner& scanner, const std::vector<nb::bytes>& with) {
  return [&scanner, replacements = ReplacementsOf(with)](const Rows& rows) {
    return scanner.Replace(rows, replacements);
  };
}

nb::list ReplaceInList(Scanner& scanner, const nb::handle& texts, const nb::callable& as_bytes,
                       const std::vector<nb::bytes>& with) {
  return ReplacedList(texts, as_bytes, ReplacerOf(scanner, with));
}

Column ReplaceInColumn(Scanner& scanner, const nb::handle& texts,
                       const std::vector<nb::bytes>& with) {
  ColumnReader reader(texts);
  for (const nb::bytes& replacement : with) {
    if (reader.is_text()) replacement.attr("decode")();  // Arrow's strings must be UTF-8.
  }
  return ReplacedColumn(reader, ReplacerOf(scanner, with));
}

// Returns the patterns that occur in the one text that the pieces make.
std::vector<uint64_t> ScanStream(Scanner& scanner, const nb::handle& pieces,
                                 const nb::callable& as_bytes) {
  std::vector<scan::Stream> streams;
  for (const Scanner::Part& part : scanner.parts()) streams.emplace_back(part.session);
  ListReader reader(pieces, as_bytes);
  ForEachBatch(reader, [&](const Rows& rows, uint64_t /*before*/) {
    if (std::ranges::count(rows.kinds, Rows::Kind::kNull) != 0)
      throw nb::type_error("a piece is None");
    for (scan::Stream& stream : streams) WriteInPieces(stream, rows.haystack);
  });
  const nb::gil_scoped_release released;
  std::vector<uint64_t> patterns;
  for (size_t i = 0; i < streams.size(); ++i) {
    for (const scan::Match& match : streams[i].Finish())
      patterns.push_back(scanner.parts()[i].patterns[match.pattern]);
  }
  return patterns;
}

}  // namespace

void DefineScan(nb::module_& module) {
  DefineColumn(module);
  nb::class_<scan::Rules>(module, "Rules")
      .def_static("compile", CompilePatterns)
      .def("refusals", Refusals);
  nb::class_<Scanner>(module, "Scanner")
      .def_static("open", Open, WithoutGil())
      .def("bytes_scanned", &Scanner::bytes_scanned)
      .def("scan_list", ScanList)
      .def("find_in_list", FindInList)
      .def("replace_in_list", ReplaceInList)
      .def("scan_column", ScanColumn)
      .def("find_in_column", FindInColumn)
      .def("replace_in_column", ReplaceInColumn)
      .def("scan_stream", ScanStream);
}

}  // namespace kiln::python
