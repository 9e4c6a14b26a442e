#include "scan/self_test.hpp"

#include <array>
#include <string>

#include "core/error.hpp"
#include "kiln/kiln.hpp"

namespace kiln::scan {

void SelfTest(kiln_context& context, Depth depth) {
  // A literal, a class sequence, an interior trigger, a DFA that blows up, and a gap that in a
  // thorough test is longer than any walk.
  const std::array<std::string_view, 6> patterns{
      R"(\bkey\b)", "[0-9a-f]{12}$", R"((?i)^\w+ *=secret)", "wxyz.*q.{40}z", "begin.*end", "^$"};
  const size_t gap = depth == Depth::kBrief ? 300 : 300'000;
  const std::string filler(40, '-');
  const std::array<std::pair<std::string, uint32_t>, 6> regions{{
      {"a key 0123456789ab", 0b000011},
      {"", 0b100000},
      {"Name  =SECRET_key begin", 0b000100},
      {"end wxyz" + std::string(30, 'q') + filler + "z", 0b001000},
      {"wxyz" + std::string(30, 'q') + filler + "-z 0123456789ab.", 0},
      {"begin" + std::string(gap, '.') + "end", 0b010000},
  }};
  std::string haystack;
  std::vector<uint64_t> starts;
  std::vector<uint32_t> expected;
  for (const auto& [text, row] : regions) {
    starts.push_back(haystack.size());
    haystack += text;
    expected.push_back(row);
  }

  const UniqueScanSession session = MakeScanSession(&context, CompileRules(patterns).get());
  std::vector<uint32_t> presence(regions.size(), ~0U);
  const kiln_scan_batch batch{sizeof batch,    haystack.data(), nullptr,       0,
                              haystack.size(), starts.data(),   starts.size(), presence.data(),
                              presence.size(), nullptr};
  Check(kiln_scan_run(session.get(), &batch, nullptr));
  if (presence != expected) {
    Fail(KILN_ERROR_DEVICE, "{} fails the known answers for scanning; do not use it",
         context.title());
  }
}

}  // namespace kiln::scan
