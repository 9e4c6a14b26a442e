#include "optim/family.hpp"

#include <cmath>

#include "cl/embedded.hpp"
#include "core/error.hpp"
#include "optim/engine.hpp"
#include "runtime/faults/calls.hpp"

namespace kiln::impl::optim {
namespace {

std::string Options(const Provider& provider) {
  std::string options = provider.rounds_correctly ? "-cl-fp32-correctly-rounded-divide-sqrt" : "";
  // As SMALL_KERNEL does through CUDA.
  if (provider.HasExtension("cl_nv_compiler_options")) options += " -cl-nv-maxrregcount=64";
  return options;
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

void UpdateOnce(Context& context, const Tensor& tensor, const Group& group,
                const Progress& progress) {
  WithSharedEngine(context, {&tensor, 1}, {}, [&](Engine& engine) {
    engine.SetSettings({}, {&group, 1});
    engine.SetProgress({&progress, 1});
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
    engine.Decide({});
    norm = ToDouble(engine.GetState().norm);
  });
  return norm;
}

void Measure(Context& context, std::span<const Tensor> gradients, uint32_t kind,
             const Array& norm_out) {
  WithSharedEngine(context, gradients, {}, [&](Engine& engine) {
    engine.SetSettings({.measured = 1, .norm = kind}, {});
    engine.Decide({.norm_out = norm_out});
  });
}

void Clip(Context& context, std::span<const Tensor> gradients, const Clipping& clipping,
          double* norm) {
  WithSharedEngine(context, gradients, {}, [&](Engine& engine) {
    engine.SetSettings(clipping.settings, {});
    engine.Decide(clipping.signals);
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
