#include <bit>

#include "core/sizes.hpp"
#include "kiln_bench/device.hpp"

namespace kiln::impl::tools {
namespace {

// A card gets the size of SP1's own benchmark.
uint64_t UsualCells(const kiln_provider_info& provider) {
  if (provider.api == KILN_API_HOST) return 1 << 18;
  return provider.type == KILN_TYPE_CPU ? 1 << 23 : 1 << 25;
}

// As in SP1's benchmark there are 16 stacked columns, until they are as tall as its core stage's.
commit::Layout LayoutOf(uint64_t cells) {
  commit::Layout layout;
  const auto log_height = static_cast<uint32_t>(std::bit_width(DivideUp(cells, 16) - 1));
  layout.stage.log_stacking_height = std::min(log_height, commit::kCore.log_stacking_height);
  const uint64_t height = uint64_t{1} << layout.stage.log_stacking_height;
  layout.tables = {{.height = height, .width = DivideUp(cells, height)}};
  return layout;
}

// The rows of as many queries as SP1's core stage makes.
std::vector<uint64_t> Queries(const commit::Tree& tree) {
  std::vector<uint64_t> rows;
  for (const kiln_felt word : RandomFelts(124))
    rows.push_back(word % (uint64_t{1} << tree.shape().log_height));
  return rows;
}

std::vector<Contender> BenchOn(const BenchDevice& device, const BenchSettings& settings) {
  using namespace commit;
  const Context& context = device.context;
  const Layout layout = LayoutOf(settings.size != 0 ? settings.size : UsualCells(device.provider));
  const Stage& stage = layout.stage;
  const Shape shape{.log_height = stage.log_stacking_height, .width = layout.tables.front().width};
  const Buffer<kiln_felt> cells(context, RandomFelts(shape.width << shape.log_height));

  std::vector<Contender> rows;
  const auto add = [&](const char* kind, const char* detail, const std::function<void()>& call) {
    rows.push_back(device.WaitingRow(kind, detail, cells.size(), call));
  };
  add("commit", "SP1's permutation", [&] { Commit(context, layout, cells); });
  const Layout other{.stage = stage, .tables = layout.tables, .permutation = Permutation::kPlonky3};
  add("commit", "Plonky3's permutation", [&] { Commit(context, other, cells); });
  const auto add_opening = [&](const char* detail, const Tree& tree) {
    add("open", detail, [tree, queries = Queries(tree)] { std::ignore = tree.Open(queries); });
  };
  add_opening("124 rows", Commit(context, layout, cells));

  if (settings.extended) {
    const Settings keeping{.keep_codeword = true};
    add("commit", "keeping the codeword",
        [&, keeping] { Commit(context, layout, cells, keeping); });
    add_opening("124 rows of a kept codeword", Commit(context, layout, cells, keeping));
    add("from host", "a commitment", [&, words = cells.Read()] { Commit(context, layout, words); });
    const Encoder encoder(context, shape, stage.log_blowup);
    const Buffer<kiln_felt> codeword(context, cells.size() << stage.log_blowup);
    encoder.EncodeInto(cells, codeword);
    add("encode", "alone", [=] { encoder.EncodeInto(cells, codeword); });
    const Shape encoded{.log_height = shape.log_height + stage.log_blowup, .width = shape.width};
    add("tree", "alone", [=] { BuildTree(context, encoded, codeword); });
  }
  Measure(rows, settings.schedule);
  return rows;
}

}  // namespace

std::vector<Contender> BenchCommit(const BenchSettings& settings) {
  std::vector<Contender> rows;
  for (const uint32_t id : settings.providers) Append(rows, BenchOn({id, settings}, settings));
  return rows;
}

}  // namespace kiln::impl::tools
