#include "optim/arguments.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace kiln::impl::optim {
namespace {

constexpr double kLargestFloat = std::numeric_limits<float>::max();

Array CheckedArray(const Context& context, const kiln_optim_array& array, Access access,
                   const std::string& name) {
  if (array.type > KILN_BFLOAT16 || array.reserved != 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "{} has type {} and reserved {}; they must be a KILN_*FLOAT* and 0", name, array.type,
         array.reserved);
  }
  MemoryView memory = ViewOfBuffer(context, {.name = name,
                                             .buffer = array.buffer,
                                             .offset = array.offset,
                                             .count = array.count,
                                             .element_bytes = ElementBytes(array.type),
                                             .access = access});
  if (memory.size == 0) return {};
  return {.memory = std::move(memory), .type = array.type};
}

bool IsPresent(const kiln_optim_array& array) {
  return array.buffer != nullptr || array.count != 0;
}

Tensor CheckedTensor(const Context& context, const kiln_optim_tensor& given,
                     const std::string& name, TensorUse use, OverlapCheck& overlaps) {
  const auto add = [&](const kiln_optim_array& array, const char* field, Access access) {
    if (array.count != given.p.count) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "{0}.{1} has {2} elements, but {0}.p has {3}", name, field,
           array.count, given.p.count);
    }
    std::string full_name = name + "." + field;
    Array checked = CheckedArray(context, array, access, full_name);
    overlaps.Add(checked.memory, std::move(full_name));
    return checked;
  };
  const auto add_state = [&](const kiln_optim_array& array, const char* field) {
    if (array.type != KILN_FLOAT32) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "{}.{} has type {}; it must be KILN_FLOAT32", name, field,
           array.type);
    }
    return add(array, field, Access::kWrite);
  };

  Tensor tensor{.count = given.p.count};
  tensor.p = add_state(given.p, "p");
  if (use != TensorUse::kResting) tensor.g = add(given.g, "g", Access::kRead);
  tensor.m = add_state(given.m, "m");
  tensor.v = add_state(given.v, "v");
  if (IsPresent(given.max_v)) tensor.max_v = add_state(given.max_v, "max_v");
  if (IsPresent(given.p_copy)) {
    if (given.p_copy.type == KILN_FLOAT32) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "{}.p_copy must be KILN_FLOAT16 or KILN_BFLOAT16", name);
    }
    tensor.p_copy = add(given.p_copy, "p_copy", Access::kWrite);
  }
  return tensor;
}

// The comparisons are this way round so that a NaN fails.
void CheckBetween(double value, double lowest, double highest, std::string_view name,
                  const char* field, const char* allowed) {
  if (value >= lowest && value <= highest) return;
  Fail(KILN_ERROR_INVALID_ARGUMENT, "{}{} is {}; it must be {}", name, field, value, allowed);
}

DoubleFloat DoubleFloatOf(double value) {
  const auto hi = static_cast<float>(value);
  return {hi, static_cast<float>(value - hi)};
}

ScaledFloat ScaledFloatOf(double value) {
  if (value == 0) return {};
  const int exponent = std::ilogb(value);
  const auto fraction = static_cast<float>(std::scalbn(value, -exponent));
  return fraction < 2 ? ScaledFloat{fraction, exponent} : ScaledFloat{1, exponent + 1};
}

}  // namespace

std::vector<Tensor> CheckedTensors(const Context& context,
                                   std::span<const kiln_optim_tensor> tensors, TensorUse use) {
  const bool is_list = use != TensorUse::kAlone;
  OverlapCheck overlaps;
  std::vector<Tensor> checked;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const std::string name = is_list ? fmt::format("tensors[{}]", i) : "tensor";
    Tensor tensor = CheckedTensor(context, tensors[i], name, use, overlaps);
    if (is_list) {
      CheckCount(tensors[i].group, (name + ".group").c_str());
      tensor.group = static_cast<uint32_t>(tensors[i].group);
    }
    if (is_list || tensor.count != 0) checked.push_back(std::move(tensor));
  }
  overlaps.Require();
  return checked;
}

std::vector<Tensor> CheckedGradients(const Context& context, const kiln_optim_array* gradients,
                                     uint64_t count, Access access) {
  CheckCount(count, "count");
  if (count != 0) Required(gradients, "gradients");
  OverlapCheck overlaps;
  std::vector<Tensor> checked;
  for (uint64_t i = 0; i < count; ++i) {
    std::string name = fmt::format("gradients[{}]", i);
    Array array = CheckedArray(context, gradients[i], access, name);
    overlaps.Add(array.memory, std::move(name));
    if (array.is_present()) checked.push_back({.count = gradients[i].count, .g = std::move(array)});
  }
  overlaps.Require();
  return checked;
}

TensorList::TensorList(std::span<const Tensor> tensors) {
  for (const Tensor& tensor : tensors) {
    const std::array<std::pair<const Array*, const char*>, 5> fields{{{&tensor.p, "p"},
                                                                      {&tensor.m, "m"},
                                                                      {&tensor.v, "v"},
                                                                      {&tensor.max_v, "max_v"},
                                                                      {&tensor.p_copy, "p_copy"}}};
    for (const auto& [array, field] : fields) {
      written_.Add(array->memory, fmt::format("tensors[{}].{}", counts_.size(), field));
    }
    counts_.push_back(tensor.count);
  }
  written_.Require();
}

std::vector<Array> TensorList::CheckedGradients(const Context& context,
                                                const kiln_optim_array* gradients,
                                                uint64_t count) const {
  CheckOnePerTensor(gradients, count, "gradients");
  std::vector<Array> checked(count);
  for (uint64_t i = 0; i < count; ++i) {
    if (!IsPresent(gradients[i])) continue;
    const std::string name = fmt::format("gradients[{}]", i);
    if (gradients[i].count != counts_[i]) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "{} has {} elements, but tensors[{}].p has {}", name,
           gradients[i].count, i, counts_[i]);
    }
    checked[i] = CheckedArray(context, gradients[i], Access::kRead, name);
    written_.RequireApart(checked[i].memory, name);
  }
  return checked;
}

void TensorList::CheckOnePerTensor(const void* items, uint64_t count, const char* name) const {
  if (count != counts_.size()) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "count is {}, but the optimizer has {} tensors", count,
         counts_.size());
  }
  if (count != 0) Required(static_cast<const char*>(items), name);
}

void CheckSteps(uint64_t steps, std::string_view name) {
  if (steps >> 63 != 0)
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is {}; it must be below 2^63", name, steps);
}

Group CheckedGroup(const kiln_optim_group& group, const std::string& name) {
  constexpr const char* kFinite = "at least 0, and finite as a float";
  constexpr const char* kBelowOne = "at least 0, and below 1 even as a float";
  const double largest_beta = std::nextafter(1 - 0x1p-25, 0.0);
  CheckBetween(group.lr, 0, kLargestFloat, name, ".lr", kFinite);
  CheckBetween(group.beta1, 0, largest_beta, name, ".beta1", kBelowOne);
  CheckBetween(group.beta2, 0, largest_beta, name, ".beta2", kBelowOne);
  CheckBetween(group.eps, 0, kLargestFloat, name, ".eps", kFinite);
  CheckBetween(group.weight_decay, 0, kLargestFloat, name, ".weight_decay", kFinite);
  CheckBetween(group.maximize, 0, 1, name, ".maximize", "0 or 1");
  CheckBetween(group.reserved, 0, 0, name, ".reserved", "0");
  return {.one_minus_beta1 = DoubleFloatOf(1 - group.beta1),
          .one_minus_beta2 = DoubleFloatOf(1 - group.beta2),
          .lr = static_cast<float>(group.lr),
          .beta1 = static_cast<float>(group.beta1),
          .beta2 = static_cast<float>(group.beta2),
          .eps = static_cast<float>(group.eps),
          .decay = static_cast<float>(1 - (group.lr * group.weight_decay)),
          .sign = group.maximize != 0 ? -1.0F : 1.0F,
          .step_size = 0,
          .root_correction = 0,
          .steps_behind = 0};
}

void ApplyCorrections(Group& group, double lr, std::span<const double, 2> reciprocals) {
  constexpr const char* kAllowed = "1 / (1 - beta^step), which is at least 1 and finite";
  CheckBetween(reciprocals[0], 1, kLargestFloat, "corrections", "[0]", kAllowed);
  CheckBetween(reciprocals[1], 1, kLargestFloat, "corrections", "[1]", kAllowed);
  group.step_size = static_cast<float>(lr * reciprocals[0]);
  group.root_correction = static_cast<float>(std::sqrt(reciprocals[1]));
}

ClipSettings CheckedClipping(const kiln_optim_clipping& clipping) {
  CheckBetween(clipping.max_norm, 0, INFINITY, "clipping", ".max_norm", "at least 0");
  CheckBetween(clipping.grad_scale, 0x1p-126, 0x1p126, "clipping", ".grad_scale",
               "from 2^-126 to 2^126, and 1 without loss scaling");
  CheckBetween(clipping.on_nonfinite, 0, KILN_NONFINITE_SKIP, "clipping", ".on_nonfinite",
               "a KILN_NONFINITE_*");
  const bool clips = std::isfinite(clipping.max_norm);
  return {.measured = 1,
          .norm = CheckedNorm(clipping.norm, "clipping.norm"),
          .skips_nonfinite = clipping.on_nonfinite != KILN_NONFINITE_PROPAGATE ? 1U : 0U,
          .clips = clips ? 1U : 0U,
          .max_norm = clips ? ScaledFloatOf(clipping.max_norm) : ScaledFloat{},
          .unscale = ScaledFloatOf(1 / clipping.grad_scale)};
}

uint32_t CheckedNorm(uint32_t kind, const char* name) {
  CheckBetween(kind, 0, KILN_NORM_INFINITY, name, "", "a KILN_NORM_*");
  return kind;
}

void CheckCount(uint64_t count, const char* name) {
  if (count > kMaxItems) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is {}; the limit is {}", name, count, kMaxItems);
  }
}

}  // namespace kiln::impl::optim
