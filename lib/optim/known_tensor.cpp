
#include <algorithm>
#include <bit>
#include <cstddef>

#include "optim/arguments.hpp"
#include "optim/decision.hpp"
#include "optim/engine.hpp"

namespace kiln::impl::optim {
namespace {

// The GPU shape must take the known tensor in quads, as it does most real tensors.
static_assert(offsetof(KnownTensor, values) % (4 * sizeof(float)) == 0);

constexpr uint64_t StartOf(uint64_t array) { return array * kKnownElements; }

// Every result is far from its input and from zero, and the sum of the squares of g is exact.
void FillInputs(KnownTensor& known) {
  for (uint64_t i = 0; i < kKnownElements; ++i) {
    const auto x = static_cast<float>(i + 1);
    known.before[StartOf(kKnownG) + i] = x;
    known.before[StartOf(kKnownP) + i] = -x / 8;
    known.before[StartOf(kKnownM) + i] = 1 / x;
    known.before[StartOf(kKnownV) + i] = 2 + x;
    known.partial.sum += x * x;
    known.partial.largest = std::bit_cast<uint32_t>(x);
  }
  std::ranges::copy(known.before, known.values);

  known.row.count = kKnownElements;
  known.row.g = sizeof(float) * StartOf(kKnownG);
  known.row.p = sizeof(float) * StartOf(kKnownP);
  known.row.m = sizeof(float) * StartOf(kKnownM);
  known.row.v = sizeof(float) * StartOf(kKnownV);

  kiln_optim_group group = KILN_OPTIM_GROUP_DEFAULTS;
  group.lr = 0.5;
  known.group = CheckedGroup(group, "group");
  Correct(known.group, 1);
  known.settings = CheckedClipping(KILN_OPTIM_CLIPPING_DEFAULTS);
}

void FillAnswers(KnownTensor& known) {
  std::ranges::copy(known.before, known.after);
  const auto array = [&](uint64_t which) {
    return Array{.memory =
                     MemoryView::Of(&known.after[StartOf(which)], sizeof(float) * kKnownElements)};
  };
  const Tensor tensor{.count = kKnownElements,
                      .g = array(kKnownG),
                      .p = array(kKnownP),
                      .m = array(kKnownM),
                      .v = array(kKnownV)};
  const std::unique_ptr<Engine> reference = MakeHostEngine();
  reference->SetTensors({&tensor, 1});
  reference->SetSettings(known.settings, {&known.group, 1});
  reference->MeasureNorm();
  reference->Update();
  reference->Scale();
  known.state = reference->GetState();
}

}  // namespace

KnownTensor MakeKnownTensor() {
  KnownTensor known{};
  FillInputs(known);
  FillAnswers(known);
  return known;
}

}  // namespace kiln::impl::optim
