#include "answers.hpp"

#include <limits>

namespace kiln::python {

nb::object ObjectOf(std::string_view bytes, Rows::Kind kind) {
  if (kind == Rows::Kind::kNull) return nb::none();
  if (kind == Rows::Kind::kBytes) return nb::bytes(std::to_address(bytes.begin()), bytes.size());
  PyObject* const text =
      PyUnicode_DecodeUTF8(std::to_address(bytes.begin()), std::ssize(bytes), "surrogateescape");
  if (text == nullptr) throw nb::python_error();
  return nb::steal(text);
}

nb::list ReplacedList(const nb::handle& texts, const nb::callable& as_bytes,
                      const Replacer& replace) {
  ListReader reader(texts, as_bytes);
  nb::list list;
  ForEachBatch(reader, [&](const Rows& rows, uint64_t /*before*/) {
    const scan::Regions replaced = replace(rows);
    const nb::gil_scoped_acquire held;
    for (size_t row = 0; row < rows.size(); ++row)
      list.append(ObjectOf(replaced[row], rows.kinds[row]));
  });
  return list;
}

Column ReplacedColumn(ColumnReader& reader, const Replacer& replace) {
  Validity validity;
  scan::Regions all;
  ForEachBatch(reader, [&](const Rows& rows, uint64_t before) {
    validity.Add(rows);
    scan::Regions replaced = replace(rows);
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

}  // namespace kiln::python
