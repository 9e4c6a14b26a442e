#include "commit/arguments.hpp"

#include "core/sizes.hpp"
#include "koalabear/field.hpp"
#include "koalabear/output.hpp"

namespace kiln::impl::commit {
namespace {

// Sizes are hashed as elements, so they must be below p. This is the last such power of two.
constexpr uint32_t kMostLogRows = 30;

void CheckEncoding(const char* height_name, uint32_t log_height, uint32_t log_blowup) {
  if (uint64_t{log_height} + log_blowup <= koalabear::kTwoAdicity) return;
  Fail(KILN_ERROR_INVALID_ARGUMENT,
       "{} is {} and log_blowup {}; KoalaBear has roots of unity for a sum of at most {}",
       height_name, log_height, log_blowup, koalabear::kTwoAdicity);
}

void CheckWidth(uint64_t width) {
  if (width != 0 && width < koalabear::kPrime) return;
  Fail(KILN_ERROR_INVALID_ARGUMENT, "width is {}; it must be from 1 to {}", width,
       koalabear::kPrime - 1);
}

void CheckTable(const Layout& layout, size_t index) {
  const auto [height, width] = layout.tables[index];
  if (height > uint64_t{1} << layout.log_max_rows) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "table {} has {} rows; a log_max_rows of {} allows {}", index,
         height, layout.log_max_rows, uint64_t{1} << layout.log_max_rows);
  }
  if (width >= koalabear::kPrime) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "table {} has {} columns; the field counts only up to {}",
         index, width, koalabear::kPrime - 1);
  }
}

void CheckCellCount(uint64_t given, uint64_t needed) {
  if (given == needed) return;
  Fail(KILN_ERROR_INVALID_ARGUMENT, "{} cells were given, where the sizes call for {}", given,
       needed);
}

Matrix CellsOf(const Context& context, const auto& request, uint32_t log_height, uint64_t count) {
  if (request.cells_buffer == nullptr || request.cell_count != 0)
    CheckCellCount(request.cell_count, count);
  const MemoryView cells = ViewOfPointerOrBuffer(context, {.name = "the input",
                                                           .field = "request.cells",
                                                           .pointer = request.cells,
                                                           .buffer = request.cells_buffer,
                                                           .offset = request.cells_offset,
                                                           .count = count,
                                                           .element_bytes = 4});
  return {.log_height = log_height,
          .width = DivideUp(count, uint64_t{1} << log_height),
          .pieces = {cells}};
}

template <typename T>
std::span<T> ArrayOf(T* first, uint64_t count, const char* name) {
  if (count != 0) Required(first, name);
  return {first, count};
}

}  // namespace

Layout CheckedLayout(const kiln_commit_layout* layout) {
  const kiln_commit_layout given = ReadStruct(layout, "layout");
  CheckEncoding("log_stacking_height", given.log_stacking_height, given.log_blowup);
  if (given.log_max_rows > kMostLogRows) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "log_max_rows is {}; it must be at most {}",
         given.log_max_rows, kMostLogRows);
  }
  if (given.table_count == 0 || given.table_count > uint64_t{1} << kMostLogRows) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "the layout has {} tables; it needs from 1 to 2^{}",
         given.table_count, kMostLogRows);
  }
  const std::span tables = ArrayOf(given.tables, given.table_count, "layout.tables");
  Layout checked{.log_stacking_height = given.log_stacking_height,
                 .log_blowup = given.log_blowup,
                 .log_max_rows = given.log_max_rows,
                 .permutation = CheckedPermutation(given.permutation),
                 .tables = {tables.begin(), tables.end()}};
  for (size_t i = 0; i < tables.size(); ++i) {
    CheckTable(checked, i);
    checked.cells += checked.tables[i].height * checked.tables[i].width;
    if (checked.width() < koalabear::kPrime) continue;
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "the tables stack into {} columns or more; the field counts only up to {}",
         checked.width(), koalabear::kPrime - 1);
  }
  if (checked.cells == 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "the tables have no cells, and SP1's provers do not agree on a commitment to none");
  }
  return checked;
}

Permutation CheckedPermutation(uint32_t permutation) {
  if (permutation == KILN_PERMUTATION_SP1) return Permutation::kSp1;
  if (permutation == KILN_PERMUTATION_PLONKY3) return Permutation::kPlonky3;
  Fail(KILN_ERROR_INVALID_ARGUMENT, "permutation is {}; it must be a KILN_PERMUTATION_*",
       permutation);
}

void CheckTreeShape(uint32_t log_height, uint64_t width) {
  CheckWidth(width);
  if (log_height <= kMostLogRows) return;
  Fail(KILN_ERROR_INVALID_ARGUMENT, "log_height is {}; it must be at most {}", log_height,
       kMostLogRows);
}

Codeword CheckedCodeword(const Context& context, const kiln_commit_request& request,
                         const Layout& layout) {
  if (request.reserved != 0) Fail(KILN_ERROR_INVALID_ARGUMENT, "request.reserved must be 0");
  return Codeword::Encoding(CellsOf(context, request, layout.log_stacking_height, layout.cells),
                            layout.log_blowup);
}

uint64_t CheckedCodewordWords(const kiln_commit_encode_request& request) {
  CheckEncoding("log_height", request.log_height, request.log_blowup);
  CheckWidth(request.width);
  if (request.cell_count != 0)
    CheckCellCount(request.cell_count, request.width << request.log_height);
  return request.width << (request.log_height + request.log_blowup);
}

Codeword CheckedCodeword(const Context& context, const kiln_commit_encode_request& request) {
  CheckedCodewordWords(request);
  return Codeword::Encoding(
      CellsOf(context, request, request.log_height, request.width << request.log_height),
      request.log_blowup);
}

Codeword CheckedCodeword(const Context& context, const kiln_commit_tree_request& request) {
  CheckTreeShape(request.log_height, request.width);
  return Codeword::Stored(
      CellsOf(context, request, request.log_height, request.width << request.log_height));
}

MemoryView CheckedOutput(const Context& context, const kiln_commit_encode_request& request,
                         const Codeword& codeword) {
  MemoryView output =
      koalabear::ViewOfOutput(context, request, "the codeword", request.width, codeword.rows());
  OverlapCheck overlaps;
  overlaps.Add(codeword.cells.pieces.front(), "the input");
  overlaps.Add(output, "the codeword");
  overlaps.Require();
  return output;
}

Opening CheckedOpening(const kiln_commit_opening* opening, uint32_t log_height, uint64_t width,
                       kiln_status misfit) {
  const kiln_commit_opening given = ReadStruct(opening, "opening");
  if (Product(given.row_count, width) != given.value_count ||
      Product(given.row_count, log_height) != given.sibling_count) {
    Fail(misfit,
         "a row of this tree has {} values and {} siblings, but the opening has {} and {} for its "
         "{} rows",
         width, log_height, given.value_count, given.sibling_count, given.row_count);
  }
  const Opening checked{
      .rows = ArrayOf(given.rows, given.row_count, "opening.rows"),
      .values = ArrayOf(given.values, given.value_count, "opening.values"),
      .siblings = ArrayOf(given.siblings, given.sibling_count, "opening.siblings")};
  for (const uint64_t row : checked.rows) {
    if (row >> log_height == 0) continue;
    Fail(misfit, "there is no row {}; the tree has {}", row, uint64_t{1} << log_height);
  }
  return checked;
}

}  // namespace kiln::impl::commit
