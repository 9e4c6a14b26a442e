#include "optim/family.hpp"

#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "cl/embedded.hpp"
#include "core/error.hpp"
#include "core/float_modes.hpp"
#include "optim/arguments.hpp"
#include "optim/engine.hpp"
#include "runtime/faults/calls.hpp"

namespace kiln::impl::optim {
namespace {

bool Near(double actual, double expected, double scale) {
  return std::fabs(actual - expected) <= 16 * 0x1p-24 * scale;
}

// A first step has a closed form: m = (1 - beta1) g, v = (1 - beta2) g^2, and p moves by lr.
void SelfTest(Context& context, TestRound round) {
  const DefaultFloatModes modes;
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
  if (!right) {
    Fail(KILN_ERROR_DEVICE, "{} fails the known answers for AdamW; do not use it", context.title());
  }
}

std::string Options(const Provider& provider) {
  return provider.rounds_correctly ? "-cl-fp32-correctly-rounded-divide-sqrt" : "";
}

// The single operations of a context share an engine, and so its device memory.
struct SharedEngine {
  explicit SharedEngine(const Context& /*context*/) {}
  std::unique_ptr<Engine> engine;
};

void WithSharedEngine(Context& context, std::span<const Tensor> tensors, const StepState& state,
                      const auto& stages) {
  std::unique_ptr<Engine>& engine = context.State<SharedEngine>().engine;
  RunOnce(context, kFamily, context.control(), [&] {
    if (!engine) engine = MakeEngine(context);
    engine->SetTensors(tensors);
    engine->SetState(state);
    stages(*engine);
  });
}

}  // namespace

const Family kFamily{.name = "optim",
                     .self_test = SelfTest,
                     .cpu_source = &embedded::optim_cpu,
                     .gpu_source = &embedded::optim_gpu,
                     .cuda_image = &embedded::optim_cuda,
                     .options = Options};

void UpdateOnce(Context& context, std::span<const Tensor> tensors, const Group& group) {
  WithSharedEngine(context, tensors, {}, [&](Engine& engine) {
    engine.SetSettings({}, {&group, 1});
    engine.Update();
  });
}

void Scale(Context& context, std::span<const Tensor> gradients, float factor) {
  WithSharedEngine(context, gradients, {.factor = {.second = factor}},
                   [](Engine& engine) { engine.Scale(); });
}

double Norm(Context& context, std::span<const Tensor> gradients, uint32_t kind) {
  double norm = 0;
  WithSharedEngine(context, gradients, {}, [&](Engine& engine) {
    engine.SetSettings({.measured = 1, .norm = kind}, {});
    engine.MeasureNorm();
    norm = ToDouble(engine.GetState().norm);
  });
  return norm;
}

void Clip(Context& context, std::span<const Tensor> gradients, const Clipping& clipping,
          double* norm) {
  WithSharedEngine(context, gradients, {}, [&](Engine& engine) {
    engine.SetSettings(clipping.settings, {});
    engine.MeasureNorm();
    engine.Scale();
    if (norm == nullptr && !clipping.fails_if_nonfinite) return;
    const StepState state = engine.GetState();
    if (norm != nullptr) *norm = ToDouble(state.norm);
    if (clipping.fails_if_nonfinite) RefuseNonfinite(state);
  });
}

double ToDouble(ScaledFloat value) { return std::ldexp(double{value.fraction}, value.exponent); }

std::unique_ptr<Engine> MakeEngine(Context& context) {
  return context.queues_on_host() ? MakeHostEngine(context.threads()) : MakeDeviceEngine(context);
}

void RefuseNonfinite(const StepState& state) {
  if (state.skip == 0) return;
  Fail(KILN_ERROR_NOT_FINITE, "the gradients' norm is {}, so nothing was written",
       ToDouble(state.norm));
}

}  // namespace kiln::impl::optim
