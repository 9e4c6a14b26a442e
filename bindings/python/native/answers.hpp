// Asks a question of each batch of a list or a column, and puts the answers together.
#pragma once

#include <numeric>

#include "arrow.hpp"
#include "scanner.hpp"

namespace kiln::python {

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
Column ListsOf(const nb::handle& texts, const auto& ask, const auto& describe) {
  ColumnReader reader(texts);
  Validity validity;
  decltype(ask(Rows())) all;
  const uint64_t count = ForEachBatch(reader, [&](const Rows& rows, uint64_t before) {
    validity.Add(rows);
    Append(all, ask(rows), rows, before);
  });
  std::vector<int64_t> offsets(count + 1);
  for (const auto& item : all) ++offsets[item.region + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  Column lists = validity.Finish("+L", reader.name());
  lists.buffers.push_back(Column::BufferOf(std::move(offsets)));
  lists.children.push_back(describe(all));
  return lists;
}

// A text that is not UTF-8 keeps its bytes as surrogates.
nb::object ObjectOf(std::string_view bytes, Rows::Kind kind);

using Replacer = std::function<scan::Regions(const Rows&)>;
nb::list ReplacedList(const nb::handle& texts, const nb::callable& as_bytes,
                      const Replacer& replace);
Column ReplacedColumn(ColumnReader& reader, const Replacer& replace);

}  // namespace kiln::python
