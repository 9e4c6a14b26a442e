#include "post/family.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

namespace kiln::impl::post {
namespace {

void SelfTest(Context& context, TestRound round) {
  // The first answer is from a dump in gpu-post's tracker; the others cross 32 bits.
  std::array<uint64_t, 3> positions{0, 4294967295, 4294967296};
  std::array<std::string, 3> expected{"4d9e4cf13c3601f41f6693eb00175d33",
                                      "07e5303f0cacbc554b248269a373e40c",
                                      "630f00b69833cd0e9fd0e740889ac7fc"};
  std::ranges::rotate(positions, positions.begin() + round.number);
  std::ranges::rotate(expected, expected.begin() + round.number);
  std::vector<uint8_t> labels(16 * positions.size());
  Request request;
  request.key.id = {0x72, 0xf8, 0x3c, 0xa9, 0x96, 0x04, 0x81, 0x02, 0x87, 0x65, 0x2e,
                    0x34, 0x02, 0xf6, 0x27, 0x84, 0xf6, 0x6c, 0xee, 0xcc, 0x3c, 0xa7,
                    0xfd, 0xa2, 0x8e, 0x68, 0x0a, 0xa8, 0x16, 0xcf, 0xf1, 0x53};
  request.n = 8192;
  request.count = positions.size();
  request.positions = ListOfPositions(positions.data());
  request.labels = labels;
  request.label_bits = 128;
  Outcome outcome;
  context.State<Labeler>().Compute(request, Control(), outcome);
  if (Hex(labels) != expected[0] + expected[1] + expected[2]) {
    Fail(KILN_ERROR_DEVICE, "{} fails the known answers for labels; do not use it",
         context.title());
  }
}

}  // namespace

const Family kFamily{.name = kFamilyName, .self_test = SelfTest, .own_shapes = VariantNames};

}  // namespace kiln::impl::post
