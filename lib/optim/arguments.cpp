#include "optim/arguments.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/abi.hpp"

namespace kiln::optim {
namespace {

constexpr double kLargestFloat = std::numeric_limits<float>::max();

// Collects the arrays of one call.
class Arrays {
 public:
  explicit Arrays(const Context& context) : context_(context) {}

  Array Add(const kiln_optim_array& array, Access access, std::string name) {
    if (array.type > KILN_BFLOAT16 || array.reserved != 0) {
      Fail(KILN_ERROR_INVALID_ARGUMENT,
           "{} has type {} and reserved {}; they must be a KILN_*FLOAT* and 0", name, array.type,
           array.reserved);
    }
    MemoryView memory = ViewOfBuffer(context_, {.name = name,
                                                .buffer = array.buffer,
                                                .offset = array.offset,
                                                .count = array.count,
                                                .element_bytes = ElementBytes(array.type),
                                                .access = access});
    if (memory.size == 0) return {};
    overlaps_.Add(memory, std::move(name));
    return {.memory = std::move(memory), .type = array.type};
  }

  void RefuseOverlap() { overlaps_.Require(); }

 private:
  const Context& context_;
  OverlapCheck overlaps_;
};

Tensor CheckedTensor(const kiln_optim_tensor& given, const std::string& name, Arrays& arrays) {
  const auto add = [&](const kiln_optim_array& array, const char* field, Access access) {
    if (array.count != given.p.count) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "{0}.{1} has {2} elements, but {0}.p has {3}", name, field,
           array.count, given.p.count);
    }
    return arrays.Add(array, access, name + "." + field);
  };
  const auto add_state = [&](const kiln_optim_array& array, const char* field) {
    if (array.type != KILN_FLOAT32) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "{}.{} has type {}; it must be KILN_FLOAT32", name, field,
           array.type);
    }
    return add(array, field, Access::kWrite);
  };
  const auto present = [](const kiln_optim_array& a) {
    return a.buffer != nullptr || a.count != 0;
  };

  Tensor tensor{.count = given.p.count};
  tensor.p = add_state(given.p, "p");
  tensor.g = add(given.g, "g", Access::kRead);
  tensor.m = add_state(given.m, "m");
  tensor.v = add_state(given.v, "v");
  if (present(given.max_v)) tensor.max_v = add_state(given.max_v, "max_v");
  if (present(given.p_copy)) {
    if (given.p_copy.type == KILN_FLOAT32) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "{}.p_copy must be KILN_FLOAT16 or KILN_BFLOAT16", name);
    }
    tensor.p_copy = add(given.p_copy, "p_copy", Access::kWrite);
  }
  return tensor;
}

// Written so that a NaN fails.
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
                                   std::span<const kiln_optim_tensor> tensors, bool is_list) {
  Arrays arrays(context);
  std::vector<Tensor> checked;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const std::string name = is_list ? fmt::format("tensors[{}]", i) : "tensor";
    Tensor tensor = CheckedTensor(tensors[i], name, arrays);
    if (is_list) {
      CheckCount(tensors[i].group, (name + ".group").c_str());
      tensor.group = static_cast<uint32_t>(tensors[i].group);
    }
    if (tensor.count != 0) checked.push_back(std::move(tensor));
  }
  arrays.RefuseOverlap();
  return checked;
}

std::vector<Tensor> CheckedGradients(const Context& context, const kiln_optim_array* gradients,
                                     uint64_t count, Access access) {
  CheckCount(count, "count");
  if (count != 0) Required(gradients, "gradients");
  Arrays arrays(context);
  std::vector<Tensor> checked;
  for (uint64_t i = 0; i < count; ++i) {
    Array array = arrays.Add(gradients[i], access, fmt::format("gradients[{}]", i));
    if (array.is_present()) checked.push_back({.count = gradients[i].count, .g = std::move(array)});
  }
  arrays.RefuseOverlap();
  return checked;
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
          .root_correction = 0};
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

}  // namespace kiln::optim
