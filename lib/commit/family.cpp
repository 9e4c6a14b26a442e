#include "commit/family.hpp"

#include <random>

#include "cl/embedded.hpp"
#include "commit/calls.hpp"
#include "commit/reference.hpp"
#include "koalabear/field.hpp"

namespace kiln::impl::commit {
namespace {

// Random cells, whose last column lacks its end.
class TestCells {
 public:
  TestCells(uint32_t log_height, uint64_t width, uint32_t seed)
      : words_((width << log_height) - 3) {
    std::minstd_rand random(1 + seed);
    for (uint32_t& word : words_) word = static_cast<uint32_t>(random() % koalabear::kPrime);
    codeword_ = Codeword::Encoding({.log_height = log_height,
                                    .width = width,
                                    .pieces = {MemoryView::Of(words_.data(), 4 * words_.size())}},
                                   1);
  }

  [[nodiscard]] bool EncodesRight(Context& context) const {
    std::vector<uint32_t> expected(codeword_.cells.width * codeword_.rows());
    std::vector<uint32_t> actual(expected.size());
    const Matrix output{.log_height = codeword_.log_rows,
                        .width = codeword_.cells.width,
                        .pieces = {MemoryView::Of(expected.data(), 4 * expected.size())}};
    RunOnHost({.codeword = codeword_, .output = output}, context.control());
    Encode(context, codeword_, MemoryView::Of(actual.data(), 4 * actual.size()), context.control());
    return actual == expected;
  }

  [[nodiscard]] bool HashesRight(Context& context, Permutation permutation) const {
    std::vector<Digest> nodes(2 * codeword_.rows());
    RunOnHost({.codeword = codeword_,
               .nodes = MemoryView::Of(nodes.data(), sizeof(Digest) * nodes.size()),
               .hashes = true,
               .permutation = permutation},
              context.control());
    return BuildTree(context, codeword_, permutation, false, context.control()).root == nodes[1];
  }

 private:
  std::vector<uint32_t> words_;
  Codeword codeword_;
};

// SP1's own code gives this for a state of zeros. The host's reference is held to it, and a device
// to that reference.
bool HostPermutesRight() {
  constexpr Digest kExpected{0x4f81fb1f, 0x5b98f243, 0x4ea39561, 0x7000e654,
                             0x0f1933a0, 0x256d7e13, 0x6684e8f9, 0x662cf28a};
  return Compress({}, {}, Permutation::kSp1) == kExpected;
}

void SelfTest(Context& context, TestRound round) {
  const bool is_thorough = round.depth == TestRound::Depth::kThorough;
  // The first has a pass and whole tiles in either shape. The second has a short run after a whole
  // one.
  const TestCells tall(is_thorough ? 16 : kCpuTileLayers + 1, is_thorough ? 3 : 1, round.number);
  const TestCells wide(is_thorough ? 11 : 4, kRunColumns + 3, round.number);
  if (HostPermutesRight() && tall.EncodesRight(context) &&
      wide.HashesRight(context, Permutation::kSp1) &&
      wide.HashesRight(context, Permutation::kPlonky3)) {
    return;
  }
  Fail(KILN_ERROR_DEVICE, "{} fails the known answers for commitments; do not use it",
       context.title());
}

}  // namespace

const Family kFamily{.name = "commit",
                     .self_test = SelfTest,
                     .cpu_source = &embedded::commit_cpu,
                     .gpu_source = &embedded::commit_gpu,
                     .cuda_image = &embedded::commit_cuda};

}  // namespace kiln::impl::commit
