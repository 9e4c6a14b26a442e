#include "scan/family.hpp"

#include <array>
#include <string>

#include "cl/embedded.hpp"
#include "core/error.hpp"

namespace kiln::impl::scan {
namespace {

void SelfTest(Context& context, TestRound round) {
  // The patterns have a literal, a class sequence, an interior trigger, a DFA that blows up, and a
  // gap that in a thorough test is longer than any walk.
  const std::vector<std::string> patterns{R"(\bkey\b)",    "[0-9a-f]{12}$", R"((?i)^\w+ *=secret)",
                                          "wxyz.*q.{40}z", "begin.*end",    "^$"};
  const size_t gap = round.depth == TestRound::Depth::kBrief ? 300 : 300'000;
  const std::string filler(40, '-');
  const std::array<std::pair<std::string, uint32_t>, 6> regions{{
      {"a key 0123456789ab", 0b000011},
      {"", 0b100000},
      {"Name  =SECRET_key begin", 0b000100},
      {"end wxyz" + std::string(30, 'q') + filler + "z", 0b001000},
      {"wxyz" + std::string(30, 'q') + filler + "-z 0123456789ab.", 0},
      {"begin" + std::string(gap, '.') + "end", 0b010000},
  }};
  Session session(context, std::make_shared<Rules>(Compile({.patterns = patterns})));

  // Two batches through one session, each with its regions in another order.
  for (uint32_t batch = 0; batch < 2; ++batch) {
    std::string haystack;
    std::vector<uint32_t> bounds{0};
    std::vector<uint32_t> expected;
    for (size_t i = 0; i < regions.size(); ++i) {
      const auto& [text, row] = regions[(i + (size_t{2} * round.number) + batch) % regions.size()];
      haystack += text;
      bounds.push_back(static_cast<uint32_t>(haystack.size()));
      expected.push_back(row);
    }
    std::vector<uint32_t> presence(regions.size(), ~0U);
    session.Scan(MemoryView::Of(haystack.data(), haystack.size()), bounds, presence,
                 context.control());
    if (presence != expected) {
      Fail(KILN_ERROR_DEVICE, "{} fails the known answers for scanning; do not use it",
           context.title());
    }
  }
}

}  // namespace

const Family kFamily{.name = "scan",
                     .self_test = SelfTest,
                     .cpu_source = &embedded::scan_cpu,
                     .gpu_source = &embedded::scan_gpu,
                     .cuda_image = &embedded::scan_cuda,
                     .starts_often = true};

}  // namespace kiln::impl::scan
