#include <limits>
#include <numeric>

#include "arrow.hpp"
#include "scanner.hpp"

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

// Calls `work` for each batch, without the GIL, and with the count of the rows before it. Returns
// the count of all rows.
uint64_t ForEachBatch(auto& reader, const auto& work) {
  uint64_t before = 0;
  for (Rows rows; reader.Read(rows); before += rows.size()) {
    CheckSignals();
    const nb::gil_scoped_release released;
    work(rows, before);
  }
  return before;
}

// Adds a batch's matches or spans to those of all rows. A null may hide bytes, which do not count.
template <typename Item>
void Append(std::vector<Item>& all, const std::vector<Item>& more, const Rows& rows,
            uint64_t before) {
  for (Item item : more) {
    if (rows.kinds[item.region] == Rows::Kind::kNull) continue;
    item.region += before;
    all.push_back(item);
  }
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

nb::object ObjectOf(std::string_view bytes, Rows::Kind kind) {
  if (kind == Rows::Kind::kNull) return nb::none();
  if (kind == Rows::Kind::kBytes) return nb::bytes(std::to_address(bytes.begin()), bytes.size());
  PyObject* const text =
      PyUnicode_DecodeUTF8(std::to_address(bytes.begin()), std::ssize(bytes), "surrogateescape");
  if (text == nullptr) throw nb::python_error();
  return nb::steal(text);
}

nb::list ReplaceInList(Scanner& scanner, const nb::handle& texts, const nb::callable& as_bytes,
                       const std::vector<nb::bytes>& with) {
  ListReader reader(texts, as_bytes);
  const scan::Replacements replacements = ReplacementsOf(with);
  nb::list list;
  ForEachBatch(reader, [&](const Rows& rows, uint64_t /*before*/) {
    const scan::Regions replaced = scanner.Replace(rows, replacements);
    const nb::gil_scoped_acquire held;
    for (size_t row = 0; row < rows.size(); ++row)
      list.append(ObjectOf(replaced[row], rows.kinds[row]));
  });
  return list;
}

template <typename Item>
Column FieldOf(const std::vector<Item>& items, uint64_t Item::* field, const char* name) {
  std::vector<uint64_t> values(items.size());
  std::ranges::transform(items, values.begin(), field);
  return {.format = "l",
          .name = name,
          .length = std::ssize(items),
          .buffers = {nullptr, Column::BufferOf(std::move(values))}};
}

// Returns a column with a list for each row, of what `describe` makes of the row's items.
template <typename Item>
Column ListsOf(Scanner& scanner, const nb::handle& texts,
               std::vector<Item> (Scanner::*ask)(const Rows&), const auto& describe) {
  ColumnReader reader(texts);
  Validity validity;
  std::vector<Item> all;
  const uint64_t count = ForEachBatch(reader, [&](const Rows& rows, uint64_t before) {
    validity.Add(rows);
    Append(all, (scanner.*ask)(rows), rows, before);
  });
  std::vector<int64_t> offsets(count + 1);
  for (const Item& item : all) ++offsets[item.region + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  Column lists = validity.Finish("+L", reader.name());
  lists.buffers.push_back(Column::BufferOf(std::move(offsets)));
  lists.children.push_back(describe(all));
  return lists;
}

Column ScanColumn(Scanner& scanner, const nb::handle& texts) {
  return ListsOf(scanner, texts, &Scanner::Scan, [](const auto& matches) {
    return FieldOf(matches, &scan::Match::pattern, "item");
  });
}

Column FindInColumn(Scanner& scanner, const nb::handle& texts) {
  return ListsOf(scanner, texts, &Scanner::Find, [](const auto& spans) {
    return Column{.format = "+s",
                  .name = "item",
                  .length = std::ssize(spans),
                  .children = {FieldOf(spans, &scan::Span::pattern, "pattern"),
                               FieldOf(spans, &scan::Span::start, "start"),
                               FieldOf(spans, &scan::Span::end, "end")}};
  });
}

Column ReplaceInColumn(Scanner& scanner, const nb::handle& texts,
                       const std::vector<nb::bytes>& with) {
  ColumnReader reader(texts);
  for (const nb::bytes& replacement : with) {
    if (reader.is_text()) replacement.attr("decode")();  // Arrow's strings must be UTF-8.
  }
  const scan::Replacements replacements = ReplacementsOf(with);
  Validity validity;
  scan::Regions all;
  ForEachBatch(reader, [&](const Rows& rows, uint64_t before) {
    validity.Add(rows);
    scan::Regions replaced = scanner.Replace(rows, replacements);
    if (before == 0) {
      all = std::move(replaced);
      // Growing step by step would touch twice the memory, and room that stays empty costs none.
      const uint64_t ahead = std::min<uint64_t>(
          reader.rows_ahead() * (1 + (all.haystack.size() / all.size())), 1 << 30);
      all.haystack.reserve(all.haystack.size() + ahead + (ahead / 8));
      all.starts.reserve(all.size() + reader.rows_ahead() + 1);
      return;
    }
    for (const uint64_t start : replaced.starts) all.starts.push_back(all.haystack.size() + start);
    all.haystack += replaced.haystack;
  });
  all.starts.push_back(all.haystack.size());
  const bool is_short =
      reader.has_short_offsets() && all.haystack.size() <= std::numeric_limits<int32_t>::max();
  Column column = validity.Finish(
      reader.is_text() ? (is_short ? "u" : "U") : (is_short ? "z" : "Z"), reader.name());
  column.buffers.push_back(
      is_short ? Column::BufferOf(std::vector<int32_t>(all.starts.begin(), all.starts.end()))
               : Column::BufferOf(std::move(all.starts)));
  column.buffers.push_back(Column::BufferOf(std::move(all.haystack)));
  return column;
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
