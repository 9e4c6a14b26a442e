// C entry points of kiln/optim.h.
#include <cmath>

#include "core/abi.hpp"
#include "core/float_modes.hpp"
#include "optim/arguments.hpp"
#include "optim/decision.hpp"
#include "runtime/driver_life.hpp"

using namespace kiln;
using namespace kiln::optim;

namespace {

// The guard keeps the scalars that the host works out the same whatever the caller's modes.
kiln_status GuardFloats(const auto& body) {
  const DefaultFloatModes modes;
  return Guard(body);
}

std::unique_ptr<Engine> MakeEngine(Context& context) {
  return context.target() == Target::kHost ? MakeHostEngine() : MakeDeviceEngine(context);
}

// The single operations of a context share an engine, and so its device memory.
struct SharedEngine {
  explicit SharedEngine(const Context& /*context*/) {}
  std::unique_ptr<Engine> engine;
};

void RunOnce(Context& context, std::span<const Tensor> tensors, const Verdict& verdict,
             const auto& stages) {
  std::unique_ptr<Engine>& engine = context.State<SharedEngine>().engine;
  context.queue().TakeTurn([&] {
    if (!engine) engine = MakeEngine(context);
    engine->SetTensors(tensors);
    engine->SetVerdict(verdict);
    stages(*engine);
  });
}

double ToDouble(Wide value) { return std::ldexp(double{value.fraction}, value.exponent); }

void RefuseNonfinite(const kiln_optim_clipping& clipping, const Verdict& verdict) {
  if (clipping.on_nonfinite == KILN_NONFINITE_ERROR && verdict.skip != 0) {
    Fail(KILN_ERROR_NOT_FINITE, "the gradients' norm is {}, so nothing was written",
         ToDouble(verdict.norm));
  }
}

}  // namespace

struct kiln_optimizer {
  [[nodiscard]] bool is_on_device() const { return !provider.is_host(); }

  Queue& queue;
  std::vector<Tensor> tensors;
  uint64_t groups_needed = 0;
  std::unique_ptr<Engine> engine{};
  const Provider& provider = queue.context().provider();
};

kiln_status kiln_optim_adamw(kiln_context* context, const kiln_optim_tensor* tensor,
                             const kiln_optim_group* group, uint64_t step,
                             const double* corrections) {
  return GuardFloats([&] {
    const kiln_optim_tensor given = ReadStruct(tensor, "tensor");
    const auto tensors = CheckedTensors(Required(context, "context"), {&given, 1}, false);
    Group checked = CheckedGroup(ReadStruct(group, "group"), "group");
    if (corrections != nullptr) {
      ApplyCorrections(checked, group->lr, std::span<const double, 2>(corrections, 2));
    } else if (step != 0) {
      Correct(checked, step);
    } else {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "step is 0; updates count from 1");
    }
    RunOnce(*context, tensors, {}, [&](Engine& engine) {
      engine.SetSettings({}, {&checked, 1});
      engine.Update();
    });
  });
}

kiln_status kiln_optim_scale(kiln_context* context, const kiln_optim_array* gradients,
                             uint64_t count, float factor) {
  return GuardFloats([&] {
    const auto tensors =
        CheckedGradients(Required(context, "context"), gradients, count, Access::kWrite);
    if (!std::isfinite(factor)) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "factor is {}; it must be finite", factor);
    }
    RunOnce(*context, tensors, {.factor = {1, factor}}, [](Engine& engine) { engine.Scale(); });
  });
}

kiln_status kiln_optim_norm(kiln_context* context, const kiln_optim_array* gradients,
                            uint64_t count, uint32_t kind, double* norm) {
  return GuardFloats([&] {
    const auto tensors =
        CheckedGradients(Required(context, "context"), gradients, count, Access::kRead);
    const Rule rule{.measured = 1, .norm = CheckedNorm(kind, "kind")};
    Required(norm, "norm");
    RunOnce(*context, tensors, {}, [&](Engine& engine) {
      engine.SetSettings(rule, {});
      engine.Judge();
      *norm = ToDouble(engine.GetVerdict().norm);
    });
  });
}

kiln_status kiln_optim_clip(kiln_context* context, const kiln_optim_array* gradients,
                            uint64_t count, const kiln_optim_clipping* clipping, double* norm) {
  return GuardFloats([&] {
    const auto tensors =
        CheckedGradients(Required(context, "context"), gradients, count, Access::kWrite);
    const kiln_optim_clipping given = ReadStruct(clipping, "clipping");
    const Rule rule = CheckedRule(given);
    RunOnce(*context, tensors, {}, [&](Engine& engine) {
      engine.SetSettings(rule, {});
      engine.Judge();
      engine.Scale();
      if (norm == nullptr && given.on_nonfinite != KILN_NONFINITE_ERROR) return;
      const Verdict verdict = engine.GetVerdict();
      if (norm != nullptr) *norm = ToDouble(verdict.norm);
      RefuseNonfinite(given, verdict);
    });
  });
}

kiln_status kiln_optim_create(kiln_context* context, const kiln_optim_tensor* tensors,
                              uint64_t count, kiln_optimizer** optimizer) {
  return Guard([&] {
    kiln_optimizer*& created = Required(optimizer, "optimizer") = nullptr;
    Queue& queue = Required(context, "context").queue();
    CheckCount(count, "count");
    const std::vector<kiln_optim_tensor> given = ReadStructs(tensors, count, "tensors");
    auto made = std::make_unique<kiln_optimizer>(
        kiln_optimizer{queue, CheckedTensors(*context, given, true)});
    for (const kiln_optim_tensor& tensor : given) {
      made->groups_needed = std::max(made->groups_needed, tensor.group + 1);
    }
    queue.TakeTurn([&] {
      made->engine = MakeEngine(*context);
      made->engine->SetTensors(made->tensors);
      made->engine->SetVerdict({});
    });
    created = made.release();
  });
}

void kiln_optim_destroy(kiln_optimizer* optimizer) { Destroy(optimizer); }

kiln_status kiln_optim_step(kiln_optimizer* optimizer, const kiln_optim_group* groups,
                            uint64_t group_count, const kiln_optim_clipping* clipping) {
  return GuardFloats([&] {
    Engine& engine = *Required(optimizer, "optimizer").engine;
    CheckCount(group_count, "group_count");
    if (group_count < optimizer->groups_needed) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "group_count is {}, but a tensor is in group {}",
           group_count, optimizer->groups_needed - 1);
    }
    std::vector<Group> checked;
    for (const kiln_optim_group& group : ReadStructs(groups, group_count, "groups")) {
      checked.push_back(CheckedGroup(group, fmt::format("groups[{}]", checked.size())));
    }
    const auto given =
        clipping != nullptr ? ReadStruct(clipping, "clipping") : kiln_optim_clipping{};
    const Rule rule = clipping != nullptr ? CheckedRule(given) : Rule{};
    optimizer->queue.TakeTurn([&] {
      engine.SetSettings(rule, checked);
      engine.Judge();
      engine.Update();
      if (given.on_nonfinite == KILN_NONFINITE_ERROR) RefuseNonfinite(given, engine.GetVerdict());
    });
  });
}

kiln_status kiln_optim_get_state(kiln_optimizer* optimizer, kiln_optim_state* state) {
  return Guard([&] {
    Required(optimizer, "optimizer").queue.TakeTurn([&] {
      const Verdict verdict = optimizer->engine->GetVerdict();
      WriteStruct(
          {0, verdict.steps, verdict.skipped_steps, ToDouble(verdict.norm), verdict.skip, 0}, state,
          "state");
    });
  });
}

kiln_status kiln_optim_set_state(kiln_optimizer* optimizer, const kiln_optim_state* state) {
  return Guard([&] {
    const kiln_optim_state given = ReadStruct(state, "state");
    if (given.steps >> 63 != 0) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "state.steps is {}; it must be below 2^63", given.steps);
    }
    Required(optimizer, "optimizer").queue.TakeTurn([&] {
      optimizer->engine->SetVerdict({.steps = given.steps, .skipped_steps = given.skipped_steps});
    });
  });
}
