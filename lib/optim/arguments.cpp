#include "optim/arguments.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace kiln::impl::optim {
namespace {

constexpr double kLargestFloat = std::numeric_limits<float>::max();

// The types that an array may have.
struct Types {
  uint32_t mask;
  const char* names;
};

constexpr Types kOnlyFloat32{1U << KILN_FLOAT32, "KILN_FLOAT32"};
constexpr Types kOnlyInt8{1U << KILN_INT8, "KILN_INT8"};
constexpr Types kHalves{(1U << KILN_FLOAT16) | (1U << KILN_BFLOAT16),
                        "KILN_FLOAT16 or KILN_BFLOAT16"};
constexpr Types kFloats{kOnlyFloat32.mask | kHalves.mask,
                        "KILN_FLOAT32, KILN_FLOAT16 or KILN_BFLOAT16"};
constexpr Types kFurtherBits{(1U << KILN_INT16) | kOnlyInt8.mask, "KILN_INT16 or KILN_INT8"};
constexpr Types kMoments{kOnlyFloat32.mask | (1U << KILN_BFLOAT16) | kOnlyInt8.mask,
                         "KILN_FLOAT32, KILN_BFLOAT16 or KILN_INT8"};

Array CheckedArray(const Context& context, const kiln_optim_array& array, Types types,
                   Access access, const std::string& name) {
  if (array.type > KILN_INT16 || (types.mask >> array.type) % 2 == 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} must be {}, but {} has type {}", name, types.names, name,
         array.type);
  }
  if (array.reserved != 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{}.reserved is {}; it must be 0", name, array.reserved);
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

// Refuses an array that the other arrays' types call for and is absent, or the other way round.
void CheckCombination(const kiln_optim_tensor& given, const std::string& name, TensorUse use) {
  const auto require = [&](bool holds, std::string_view rule) {
    if (!holds) Fail(KILN_ERROR_INVALID_ARGUMENT, "{}.{}", name, rule);
  };
  const bool is_narrow = given.p.type != KILN_FLOAT32;
  const bool is_empty = given.p.count == 0;
  require(is_empty || is_narrow == IsPresent(given.master),
          fmt::format("p has type {}, so it {} master", given.p.type,
                      is_narrow ? "needs a" : "takes no"));
  require(!is_narrow || !IsPresent(given.p_copy), "p_copy is for a float32 p");
  require(given.v.type == given.m.type, "v must have the type of m");
  require(is_empty || (given.m.type == KILN_INT8) == IsPresent(given.scales),
          "scales must be given for int8 moments, and only for those");
  require(use != TensorUse::kAlone || !IsPresent(given.step), "step is for an optimizer's tensors");
}

Tensor CheckedTensor(const Context& context, const kiln_optim_tensor& given,
                     const std::string& name, TensorUse use, OverlapCheck& overlaps) {
  CheckCombination(given, name, use);
  const auto add = [&](const kiln_optim_array& array, const char* field, Types types,
                       Access access = Access::kWrite) {
    const bool is_scales = &array == &given.scales;
    if (array.count != (is_scales ? KILN_OPTIM_SCALES(given.p.count) : given.p.count)) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "{0}.{1} has {2} elements, but {0}.p has {3}{4}", name,
           field, array.count, given.p.count, is_scales ? "; see KILN_OPTIM_SCALES" : "");
    }
    std::string full_name = name + "." + field;
    Array checked = CheckedArray(context, array, types, access, full_name);
    overlaps.Add(checked.memory, std::move(full_name));
    return checked;
  };

  Tensor tensor{.count = given.p.count};
  tensor.p = add(given.p, "p", kFloats);
  if (use != TensorUse::kResting) tensor.g = add(given.g, "g", kFloats, Access::kRead);
  tensor.m = add(given.m, "m", kMoments);
  tensor.v = add(given.v, "v", kMoments);
  if (IsPresent(given.max_v)) tensor.max_v = add(given.max_v, "max_v", kOnlyFloat32);
  if (IsPresent(given.p_copy)) tensor.companion = add(given.p_copy, "p_copy", kHalves);
  if (IsPresent(given.master)) {
    tensor.companion =
        add(given.master, "master", given.p.type == KILN_FLOAT16 ? kOnlyFloat32 : kFurtherBits);
  }
  if (IsPresent(given.scales)) tensor.scales = add(given.scales, "scales", kOnlyInt8);
  tensor.step = CheckedFloat(context, given.step, Access::kWrite, name + ".step");
  overlaps.Add(tensor.step.memory, name + ".step");
  return tensor;
}

bool Overlap(const MemoryView& a, const MemoryView& b) {
  return a.size != 0 && b.size != 0 && a.start < b.start + b.size && b.start < a.start + a.size;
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
    checked.push_back(std::move(tensor));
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
    Array array = CheckedArray(context, gradients[i], kFloats, access, name);
    if (access == Access::kWrite) overlaps.Add(array.memory, std::move(name));
    if (array.is_present()) checked.push_back({.count = gradients[i].count, .g = std::move(array)});
  }
  overlaps.Require();
  return checked;
}

TensorList::TensorList(std::span<const Tensor> tensors) {
  for (const Tensor& tensor : tensors) {
    const char* const companion = tensor.p.type == KILN_FLOAT32 ? "p_copy" : "master";
    const std::array fields{"g", "p", companion, "m", "v", "max_v", "scales", "step"};
    for (size_t array = kArrayP; array < kArrays; ++array) {
      written_.Add(tensor.arrays().at(array)->memory,
                   fmt::format("tensors[{}].{}", counts_.size(), fields.at(array)));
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
    checked[i] = CheckedArray(context, gradients[i], kFloats, Access::kRead, name);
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
          .sign = group.maximize != 0 ? -1.0F : 1.0F};
}

Progress CheckedCorrections(uint64_t step, double lr, std::span<const double, 2> reciprocals) {
  constexpr const char* kAllowed = "1 / (1 - beta^step), which is at least 1 and finite";
  CheckBetween(reciprocals[0], 1, kLargestFloat, "corrections", "[0]", kAllowed);
  CheckBetween(reciprocals[1], 1, kLargestFloat, "corrections", "[1]", kAllowed);
  return {.steps = step,
          .step_size = static_cast<float>(lr * reciprocals[0]),
          .root_correction = static_cast<float>(std::sqrt(reciprocals[1]))};
}

ClipSettings CheckedClipping(const kiln_optim_clipping& clipping) {
  CheckBetween(clipping.max_norm, 0, INFINITY, "clipping", ".max_norm", "at least 0");
  CheckBetween(clipping.grad_scale, 0x1p-126, 0x1p126, "clipping", ".grad_scale",
               "from 2^-126 to 2^126, and 1 without loss scaling");
  CheckBetween(clipping.on_nonfinite, 0, KILN_NONFINITE_SKIP, "clipping", ".on_nonfinite",
               "a KILN_NONFINITE_*");
  const bool clips = std::isfinite(clipping.max_norm);
  return {.measured = IsPresent(clipping.whole_norm) ? 0U : 1U,
          .norm = CheckedNorm(clipping.norm, "clipping.norm"),
          .skips_nonfinite = clipping.on_nonfinite != KILN_NONFINITE_PROPAGATE ? 1U : 0U,
          .clips = clips ? 1U : 0U,
          .max_norm = clips ? ScaledFloatOf(clipping.max_norm) : ScaledFloat{},
          .unscale = ScaledFloatOf(1 / clipping.grad_scale)};
}

Signals CheckedSignals(const Context& context, const kiln_optim_clipping& clipping) {
  return {
      .whole_norm =
          CheckedFloat(context, clipping.whole_norm, Access::kRead, "clipping.whole_norm"),
      .loss_scale =
          CheckedFloat(context, clipping.loss_scale, Access::kRead, "clipping.loss_scale"),
      .overflowed =
          CheckedFloat(context, clipping.overflowed, Access::kRead, "clipping.overflowed"),
      .norm_out = CheckedFloat(context, clipping.norm_out, Access::kWrite, "clipping.norm_out")};
}

Array CheckedFloat(const Context& context, const kiln_optim_array& array, Access access,
                   const std::string& name) {
  if (!IsPresent(array)) return {};
  if (array.count != 1) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} has {} elements; it must have one", name, array.count);
  }
  return CheckedArray(context, array, kOnlyFloat32, access, name);
}

void RequireApart(const Array& norm_out, std::span<const Tensor> tensors) {
  if (!norm_out.is_present()) return;
  for (const Tensor& tensor : tensors) {
    for (const Array* array : tensor.arrays()) {
      if (Overlap(array->memory, norm_out.memory)) {
        Fail(KILN_ERROR_INVALID_ARGUMENT, "norm_out overlaps another array of the call");
      }
    }
  }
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
