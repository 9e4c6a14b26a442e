// Build step: prints the table of traces as macros, from which cl/trace/trace_gpu.cl makes a case
// for each layout.
#include <cstdio>
#include <vector>

#include "trace/table.hpp"

int main() {
  using namespace kiln::impl::trace;
  std::vector<size_t> rearranged;
  for (size_t index = 0; index < Layouts().size(); ++index) {
    const Layout& layout = Layouts()[index];
    if (layout.record_words == 0 || layout.kind != kRearranged) continue;
    rearranged.push_back(index);
    std::printf("#define COLUMNS_%zu(COLUMN)", index);
    for (const Column& c : std::span(layout.columns, layout.width)) {
      std::printf(" \\\n  COLUMN(%uu, %uu, %uu, %uu)", c.word, c.operation, c.when, c.otherwise);
    }
    std::printf("\n");
  }
  std::printf("#define FOR_EACH_LAYOUT(LAYOUT)");
  for (const size_t index : rearranged) {
    const Layout& layout = Layouts()[index];
    std::printf(" \\\n  LAYOUT(%zu, %uu, %uu, %uu, %uu, COLUMNS_%zu)", index, layout.record_words,
                layout.used_words, layout.selector_word, layout.selector_mask, index);
  }
  std::printf("\n");
  return std::fflush(stdout) == 0 ? 0 : 1;
}
