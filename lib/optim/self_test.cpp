#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/error.hpp"
#include "core/float_modes.hpp"
#include "optim/arguments.hpp"
#include "optim/family.hpp"

namespace kiln::impl::optim {
namespace {

bool Near(double actual, double expected, double scale) {
  return std::fabs(actual - expected) <= 16 * 0x1p-24 * scale;
}

// A first step has a closed form: m = (1 - beta1) g, v = (1 - beta2) g^2, and p moves by lr.
bool KnowsFirstStep(Context& context, TestRound round) {
  // The count leaves a tail, and starts the arrays off any vector boundary. Together they are
  // longer than a chunk.
  const uint64_t count =
      (round.depth == TestRound::Depth::kBrief ? 1031 : 12345) + (2 * round.number);
  std::vector<float> values(4 * count);
  double squares = 0;
  for (uint64_t i = 0; i < count; ++i) {
    const float g = static_cast<float>((i + round.number) % 101) - 50.5F;
    values[i] = 1 + (static_cast<float>(i % 7) / 8);
    values[count + i] = g;
    squares += double{g} * g;
  }
  const uint64_t bytes = values.size() * sizeof(float);
  kiln_buffer buffer = NewBuffer(context, bytes);
  buffer.shared->Write(0, values.data(), bytes);
  const auto floats = [&](uint64_t first, uint64_t length) {
    return kiln_optim_array{
        .buffer = &buffer, .offset = first, .count = length, .type = KILN_FLOAT32, .reserved = 0};
  };
  auto tensor = Sized<kiln_optim_tensor>();
  tensor.p = floats(0, count);
  tensor.g = floats(count, count);
  tensor.m = floats(2 * count, count);
  tensor.v = floats(3 * count, count);

  const kiln_optim_array everything = floats(0, values.size());
  const double whole_norm =
      Norm(context, CheckedGradients(context, &everything, 1, Access::kRead), KILN_NORM_L2);

  const kiln_optim_group group = KILN_OPTIM_GROUP_DEFAULTS;
  Optimizer optimizer(context, CheckedTensors(context, {&tensor, 1}, TensorUse::kInOptimizer));
  optimizer.Step(std::array{CheckedGroup(group, "group")},
                 {.settings = CheckedClipping(KILN_OPTIM_CLIPPING_DEFAULTS)});
  Scale(context, CheckedGradients(context, &tensor.g, 1, Access::kWrite), -2);
  const StepState state = optimizer.GetState();
  std::vector<float> after(values.size());
  buffer.shared->Read(0, after.data(), bytes);

  const double norm = std::sqrt(squares);
  const double expected_whole =
      std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
  bool right = state.steps == 1 && Near(ToDouble(state.norm), norm, norm) &&
               Near(whole_norm, expected_whole, expected_whole);
  for (uint64_t i = 0; i < count; ++i) {
    const double g = values[count + i] / (norm + 1e-6);
    const double p = (values[i] * (1 - (group.lr * group.weight_decay))) -
                     (group.lr * g / (std::fabs(g) + group.eps));
    const double m = (1 - group.beta1) * g;
    const double v = (1 - group.beta2) * g * g;
    right = right && Near(after[i], p, p) && after[count + i] == -2 * values[count + i] &&
            Near(after[(2 * count) + i], m, std::fabs(m)) && Near(after[(3 * count) + i], v, 2 * v);
  }
  return right;
}

// A bfloat16 tensor with small state, whose arrays lie in the rows of one buffer.
struct SmallState {
  static constexpr uint64_t kRowBytes = 4096;
  static constexpr uint64_t kRows = 6;

  // `row` gives the memory of so many bytes at an offset.
  [[nodiscard]] Tensor In(const auto& row) const {
    const auto array = [&](uint64_t index, uint32_t type, uint64_t elements) {
      return Array{.memory = row(index * kRowBytes, elements * ElementBytes(type)), .type = type};
    };
    return {.count = count,
            .g = array(0, KILN_BFLOAT16, count),
            .p = array(1, KILN_BFLOAT16, count),
            .companion = array(2, moments == KILN_INT8 ? KILN_INT8 : KILN_INT16, count),
            .m = array(3, moments, count),
            .v = array(4, moments, count),
            .scales = array(5, KILN_INT8, moments == KILN_INT8 ? KILN_OPTIM_SCALES(count) : 0)};
  }

  uint32_t moments;
  uint64_t count;
};

// With a step size of 0, p only decays, and with these betas every other product is exact. So even
// a device that divides inexactly, or fuses operations, must give the host's bits.
bool MatchesHost(Context& context, const SmallState& state) {
  std::vector<uint16_t> values(SmallState::kRows * SmallState::kRowBytes / sizeof(uint16_t));
  for (uint64_t i = 0; i < 2 * SmallState::kRowBytes / sizeof(uint16_t); ++i) {
    values[i] = static_cast<uint16_t>(0x3c00 + (i * 37 % 0x500) + (i % 3 == 0 ? 0x8000 : 0));
  }
  const std::span bytes = std::as_writable_bytes(std::span(values));
  kiln_buffer buffer = NewBuffer(context, bytes.size());
  buffer.shared->Write(0, bytes.data(), bytes.size());
  const Tensor on_device = state.In([&](uint64_t offset, uint64_t size) {
    return ViewOfBuffer(context, {.name = "", .buffer = &buffer, .offset = offset, .count = size});
  });
  const Tensor on_host = state.In(
      [&](uint64_t offset, uint64_t size) { return MemoryView::Of(&bytes[offset], size); });

  kiln_optim_group given = KILN_OPTIM_GROUP_DEFAULTS;
  given.beta1 = 0.75;
  given.beta2 = 0.5;
  given.weight_decay = 0.7;
  const Group group = CheckedGroup(given, "group");
  const std::unique_ptr<Engine> reference = MakeHostEngine();
  reference->SetTensors({&on_host, 1});
  reference->SetSettings({}, {&group, 1});
  for (const uint64_t step : {1, 2}) {
    const Progress progress{.steps = step, .step_size = 0, .root_correction = 1};
    UpdateOnce(context, on_device, group, progress);
    reference->SetProgress({&progress, 1});
    reference->Update();
  }
  std::vector<uint16_t> after(values.size());
  buffer.shared->Read(0, after.data(), bytes.size());
  return after == values;
}

}  // namespace

void SelfTest(Context& context, TestRound round) {
  const DefaultFloatModes modes;
  bool right = KnowsFirstStep(context, round);
  for (const uint32_t moments : {KILN_FLOAT32, KILN_BFLOAT16, KILN_INT8}) {
    // The GPU shape has one loop for whole blocks, and another for a tail.
    right = right && MatchesHost(context, {.moments = moments, .count = 1024 - (7 * round.number)});
  }
  if (!right) {
    Fail(KILN_ERROR_DEVICE, "{} fails the known answers for AdamW; do not use it", context.title());
  }
}

}  // namespace kiln::impl::optim
