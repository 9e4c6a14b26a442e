// C entry points of kiln/optim.h.
#include <cmath>

#include "core/abi.hpp"
#include "core/float_modes.hpp"
#include "optim/arguments.hpp"
#include "optim/engine.hpp"
#include "optim/family.hpp"
#include "runtime/devices/lineup.hpp"

using namespace kiln;
using namespace kiln::impl;
using namespace kiln::impl::optim;

struct kiln_optimizer : Optimizer {
  kiln_optimizer(Context& owner, const std::vector<Tensor>& tensors)
      : Optimizer(owner, tensors), list(tensors) {}

  TensorList list;
  uint64_t groups_needed = 0;
};

namespace {

// The scalars that the host works out must be the same whatever the caller's floating-point modes.
kiln_status GuardFloats(const auto& body) {
  const DefaultFloatModes modes;
  return Guard(body);
}

Clipping ReadClipping(const Context& context, const kiln_optim_clipping* theirs) {
  const kiln_optim_clipping given = ReadStruct(theirs, "clipping");
  return {.settings = CheckedClipping(given),
          .signals = CheckedSignals(context, given),
          .fails_if_nonfinite = given.on_nonfinite == KILN_NONFINITE_ERROR};
}

kiln_status CreateOptimizer(kiln_context* context, const kiln_optim_tensor* tensors, uint64_t count,
                            TensorUse use, kiln_optimizer** optimizer) {
  return GuardFloats([&] {
    kiln_optimizer*& created = ClearedOutput(optimizer, "optimizer");
    Context& owner = ContextOf(context);
    CheckCount(count, "count");
    const std::vector<kiln_optim_tensor> given = ReadStructs(tensors, count, "tensors");
    created = new kiln_optimizer(owner, CheckedTensors(owner, given, use));
    for (const kiln_optim_tensor& tensor : given) {
      created->groups_needed = std::max(created->groups_needed, tensor.group + 1);
    }
  });
}

}  // namespace

kiln_status kiln_optim_adamw(kiln_context* context, const kiln_optim_tensor* tensor,
                             const kiln_optim_group* group, uint64_t step,
                             const double* corrections) {
  return GuardFloats([&] {
    const kiln_optim_tensor given = ReadStruct(tensor, "tensor");
    const auto tensors = CheckedTensors(ContextOf(context), {&given, 1}, TensorUse::kAlone);
    const Group checked = CheckedGroup(ReadStruct(group, "group"), "group");
    if (corrections == nullptr && step == 0) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "step is 0; updates count from 1");
    }
    UpdateOnce(ContextOf(context), tensors.front(), checked,
               corrections != nullptr
                   ? CheckedCorrections(step, group->lr, std::span<const double, 2>(corrections, 2))
                   : ProgressAt(step, checked));
  });
}

kiln_status kiln_optim_scale(kiln_context* context, const kiln_optim_array* gradients,
                             uint64_t count, float factor) {
  return GuardFloats([&] {
    const auto tensors = CheckedGradients(ContextOf(context), gradients, count, Access::kWrite);
    if (!std::isfinite(factor)) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "factor is {}; it must be finite", factor);
    }
    Scale(ContextOf(context), tensors, factor);
  });
}

kiln_status kiln_optim_norm(kiln_context* context, const kiln_optim_array* gradients,
                            uint64_t count, uint32_t kind, double* norm) {
  return GuardFloats([&] {
    const auto tensors = CheckedGradients(ContextOf(context), gradients, count, Access::kRead);
    CheckedNorm(kind, "kind");
    double& result = Required(norm, "norm");
    result = Norm(ContextOf(context), tensors, kind);
  });
}

kiln_status kiln_optim_measure(kiln_context* context, const kiln_optim_array* gradients,
                               uint64_t count, uint32_t kind, const kiln_optim_array* norm_out) {
  return GuardFloats([&] {
    Context& owner = ContextOf(context);
    const auto tensors = CheckedGradients(owner, gradients, count, Access::kRead);
    const Array result =
        CheckedFloat(owner, Required(norm_out, "norm_out"), Access::kWrite, "norm_out");
    if (!result.is_present())
      Fail(KILN_ERROR_INVALID_ARGUMENT, "norm_out is absent; it is required");
    RequireApart(result, tensors);
    Measure(owner, tensors, CheckedNorm(kind, "kind"), result);
  });
}

kiln_status kiln_optim_clip(kiln_context* context, const kiln_optim_array* gradients,
                            uint64_t count, const kiln_optim_clipping* clipping, double* norm) {
  return GuardFloats([&] {
    const auto tensors = CheckedGradients(ContextOf(context), gradients, count, Access::kWrite);
    const Clipping checked = ReadClipping(ContextOf(context), clipping);
    RequireApart(checked.signals.norm_out, tensors);
    Clip(ContextOf(context), tensors, checked, norm);
  });
}

kiln_status kiln_optim_create(kiln_context* context, const kiln_optim_tensor* tensors,
                              uint64_t count, kiln_optimizer** optimizer) {
  return CreateOptimizer(context, tensors, count, TensorUse::kInOptimizer, optimizer);
}

kiln_status kiln_optim_create_resting(kiln_context* context, const kiln_optim_tensor* tensors,
                                      uint64_t count, kiln_optimizer** optimizer) {
  return CreateOptimizer(context, tensors, count, TensorUse::kResting, optimizer);
}

void kiln_optim_destroy(kiln_optimizer* optimizer) { Destroy(optimizer); }

kiln_status kiln_optim_set_gradients(kiln_optimizer* optimizer, const kiln_optim_array* gradients,
                                     uint64_t count) {
  return Guard([&] {
    const TensorList& list = Required(optimizer, "optimizer").list;
    optimizer->SetGradients(list.CheckedGradients(optimizer->context(), gradients, count));
  });
}

kiln_status kiln_optim_step(kiln_optimizer* optimizer, const kiln_optim_group* groups,
                            uint64_t group_count, const kiln_optim_clipping* clipping) {
  return GuardFloats([&] {
    const uint64_t groups_needed = Required(optimizer, "optimizer").groups_needed;
    CheckCount(group_count, "group_count");
    if (group_count < groups_needed) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "group_count is {}, but a tensor is in group {}",
           group_count, groups_needed - 1);
    }
    std::vector<Group> checked;
    for (const kiln_optim_group& group : ReadStructs(groups, group_count, "groups")) {
      checked.push_back(CheckedGroup(group, fmt::format("groups[{}]", checked.size())));
    }
    optimizer->Step(
        checked, clipping != nullptr ? ReadClipping(optimizer->context(), clipping) : Clipping{});
  });
}

kiln_status kiln_optim_get_state(kiln_optimizer* optimizer, kiln_optim_state* state) {
  return Guard([&] {
    const StepState ours = Required(optimizer, "optimizer").GetState();
    WriteStruct({.struct_size = 0,
                 .steps = ours.steps,
                 .skipped_steps = ours.skipped_steps,
                 .norm = ToDouble(ours.norm),
                 .was_skipped = ours.skip,
                 .reserved = 0},
                state, "state");
  });
}

kiln_status kiln_optim_set_state(kiln_optimizer* optimizer, const kiln_optim_state* state) {
  return Guard([&] {
    const kiln_optim_state given = ReadStruct(state, "state");
    CheckSteps(given.steps, "state.steps");
    Required(optimizer, "optimizer")
        .SetState({.steps = given.steps, .skipped_steps = given.skipped_steps});
  });
}

kiln_status kiln_optim_get_tensor_steps(kiln_optimizer* optimizer, uint64_t* steps,
                                        uint64_t count) {
  return Guard([&] {
    Required(optimizer, "optimizer").list.CheckOnePerTensor(steps, count, "steps");
    std::ranges::copy(optimizer->GetTensorSteps(), steps);
  });
}

kiln_status kiln_optim_set_tensor_steps(kiln_optimizer* optimizer, const uint64_t* steps,
                                        uint64_t count) {
  return Guard([&] {
    Required(optimizer, "optimizer").list.CheckOnePerTensor(steps, count, "steps");
    for (const uint64_t each : std::span(steps, count)) CheckSteps(each, "one of the steps");
    optimizer->SetTensorSteps({steps, count});
  });
}
