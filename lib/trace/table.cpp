#include "trace/table.hpp"

#include <algorithm>
#include <array>
#include <cstddef>

#include "cl/trace/global/shared.h"
#include "kiln/trace.h"
#include "koalabear/field.hpp"
#include "trace/poseidon2.hpp"

namespace kiln::impl::trace {

using namespace koalabear;

namespace {

// Where a field of a record lies.
struct Words {
  [[nodiscard]] constexpr Words operator[](uint32_t index) const { return {first + index, 1}; }
  [[nodiscard]] constexpr Words From(uint32_t index) const {
    return {first + index, count - index};
  }

  uint32_t first;
  uint32_t count;
};

// Locates a field of `Record`, which each function below defines as its trace's record type.
#define FIELD(name) (Words{offsetof(Record, name) / 4, (sizeof(Record::name) + 3) / 4})

// Lists a trace's columns in order. A field of several words gives a column for each.
template <typename Record>
struct Columns : Layout {
  constexpr Columns() { record_words = sizeof(Record) / 4; }

  // The record's selector, on which later columns may depend, is an opcode or a flag.
  constexpr Columns& Opcode(Words field) { return Selector(field, ~0U, 3); }
  constexpr Columns& Flag(Words field) { return Selector(field, 0xff, 1); }

  constexpr Columns& Copy(std::same_as<Words> auto... fields) {
    (Add(fields, {}), ...);
    return *this;
  }
  constexpr Columns& CopyAll() { return Add({0, record_words}, {}); }
  // Adds a column that is 1 in every row, or only where the selector is `when`.
  constexpr Columns& One(uint32_t when = kAlways) {
    return Add({0, 1}, {.operation = kConstantOne, .when = when});
  }
  constexpr Columns& OneHot() {
    for (uint32_t value = 0; value <= largest_selector; ++value) One(value);
    return *this;
  }

  constexpr Columns& Add(Words field, Column column) {
    for (column.word = field.first; column.word < field.first + field.count; ++column.word) {
      columns[width] = column;
      ++width;
    }
    used_words = std::max(used_words, field.first + field.count);
    return *this;
  }

 private:
  constexpr Columns& Selector(Words field, uint32_t mask, uint32_t largest) {
    selector_word = field.first;
    selector_mask = mask;
    largest_selector = largest;
    used_words = std::max(used_words, field.first + 1);
    return *this;
  }
};

constexpr Layout ConvertPreprocessed() {
  using Record = kiln_trace_convert_instruction;
  return Columns<Record>()
      .Flag(FIELD(ext2felt))
      .Copy(FIELD(addrs))
      .Add(FIELD(mults)[0], {.operation = kNegate, .when = 0, .otherwise = kOne})
      .Add(FIELD(mults).From(1), {.when = 1, .otherwise = Negate(kOne)});
}

constexpr Layout AluPreprocessed() {
  using Record = kiln_trace_alu_instruction;
  return Columns<Record>()
      .Opcode(FIELD(opcode))
      .Copy(FIELD(out_addr), FIELD(in1_addr), FIELD(in2_addr))
      .OneHot()
      .Copy(FIELD(mult));
}

constexpr Layout LinearLayerPreprocessed() {
  using Record = kiln_trace_linear_layer_instruction;
  return Columns<Record>()
      .Flag(FIELD(external))
      .Copy(FIELD(input_addrs), FIELD(output_addrs))
      .One(1)
      .One(0);
}

constexpr Layout LinearLayerMain() {
  using Record = kiln_trace_poseidon2_event;
  return Columns<Record>().Copy(FIELD(input));
}

constexpr Layout SboxPreprocessed() {
  using Record = kiln_trace_sbox_instruction;
  return Columns<Record>()
      .Flag(FIELD(external))
      .Copy(FIELD(input_addr), FIELD(output_addr))
      .Add(FIELD(mult), {.when = 1})
      .Add(FIELD(mult), {.when = 0});
}

constexpr Layout SboxMain() {
  using Record = kiln_trace_sbox_event;
  return Columns<Record>().Copy(FIELD(input)).Add(FIELD(input), {.operation = kCube});
}

constexpr Layout PrefixSumMain() {
  using Record = kiln_trace_prefix_sum_event;
  return Columns<Record>().Copy(FIELD(x1), FIELD(x2), FIELD(acc), FIELD(new_acc), FIELD(field_acc),
                                FIELD(new_field_acc));
}

constexpr Layout Poseidon2Preprocessed() {
  using Record = kiln_trace_poseidon2_instruction;
  Columns<Record> layout;
  layout.Copy(FIELD(input_addrs));
  for (uint32_t i = 0; i < FIELD(mults).count; ++i)
    layout.Copy(FIELD(output_addrs)[i], FIELD(mults)[i]);
  return layout.One();
}

constexpr Layout Poseidon2Main() {
  using Record = kiln_trace_poseidon2_event;
  Columns<Record> layout;
  layout.used_words = FIELD(input).count;
  layout.width = kPoseidon2Width;
  layout.kind = kPermutation;
  return layout;
}

constexpr Layout GlobalMain() {
  using Record = kiln_trace_global_event;
  Layout layout = Columns<Record>().Flag(FIELD(is_receive));
  layout.width = global::kWidth;
  layout.kind = kGlobal;
  return layout;
}

#undef FIELD

// clang-format off
constexpr std::array<Layout, 18> kLayouts{
    // Preprocessed             Main
    ConvertPreprocessed(),      Columns<kiln_trace_convert_event>().CopyAll(),
    AluPreprocessed(),          Columns<kiln_trace_base_alu_event>().CopyAll(),
    AluPreprocessed(),          Columns<kiln_trace_ext_alu_event>().CopyAll(),
    Columns<kiln_trace_select_instruction>().One().CopyAll(),
                                Columns<kiln_trace_select_event>().CopyAll(),
    LinearLayerPreprocessed(),  LinearLayerMain(),
    SboxPreprocessed(),         SboxMain(),
    Layout{},                   PrefixSumMain(),
    Poseidon2Preprocessed(),    Poseidon2Main(),
    Layout{},                   GlobalMain(),
};
// clang-format on

// trace_cpu.cl copies records of three words without reading their layout.
static_assert(std::ranges::count(kLayouts, 3U, &Layout::record_words) == 1 &&
              kLayouts[(2 * KILN_CHIP_BASE_ALU) + KILN_TRACE_MAIN].record_words == 3);

}  // namespace

std::span<const Layout> Layouts() { return kLayouts; }

}  // namespace kiln::impl::trace
