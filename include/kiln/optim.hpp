// AdamW and gradient clipping: the classes for optim.h.
//
//   const kiln::optim::Tensor tensor = kiln::optim::NewTensor(context, weights, gradients);
//   kiln::optim::Optimizer optimizer(context, {tensor});
//   optimizer.Step({.lr = 3e-4}, kiln::optim::Clipping{.max_norm = 1});
#pragma once

#include "kiln/context.hpp"
#include "kiln/optim.h"

namespace kiln::optim {

// Elements of 16 bits, as a buffer's type.
enum class Float16 : uint16_t {};
enum class Bfloat16 : uint16_t {};

// Consecutive elements of a buffer, which it keeps alive. By default it is absent.
class Array {
 public:
  Array() = default;
  template <typename T>
  Array(const Buffer<T>& buffer) : Array(buffer, 0, buffer.size()) {}
  template <typename T>
  Array(const Buffer<T>& buffer, uint64_t offset, uint64_t count)
      : Array(buffer, offset, count, TypeOf(T{})) {}
  // For a buffer that holds arrays of several types. `offset` counts elements of this `type`.
  template <typename T>
  Array(const Buffer<T>& buffer, uint64_t offset, uint64_t count, uint32_t type)
      : buffer_(buffer.handle()),
        array_{
            .buffer = buffer.get(), .offset = offset, .count = count, .type = type, .reserved = 0} {
  }

  [[nodiscard]] const kiln_optim_array& get() const { return array_; }

 private:
  static uint32_t TypeOf(std::same_as<float> auto /*element*/) { return KILN_FLOAT32; }
  static uint32_t TypeOf(Float16 /*element*/) { return KILN_FLOAT16; }
  static uint32_t TypeOf(Bfloat16 /*element*/) { return KILN_BFLOAT16; }
  static uint32_t TypeOf(std::same_as<int8_t> auto /*element*/) { return KILN_INT8; }
  static uint32_t TypeOf(std::same_as<int16_t> auto /*element*/) { return KILN_INT16; }

  std::shared_ptr<kiln_buffer> buffer_;
  kiln_optim_array array_{};
};

struct Tensor {
  Array p, g, m, v;  // Parameters, gradients, and the two moments.
  Array max_v{};     // Turns amsgrad on.
  Array p_copy{};    // Receives the new parameters in 16 bits.
  uint64_t group = 0;
  Array master{};  // The precision that a 16-bit p lacks.
  Array scales{};  // For int8 moments.
  Array step{};    // Shows the count of updates.
};

// Makes a tensor with new state, which is zeros. `Moment` is float, Bfloat16 or int8_t.
template <typename Moment = float>
Tensor NewTensor(const Context& context, const Array& parameters, const Array& gradients) {
  constexpr bool kHasEightBits = std::same_as<Moment, int8_t>;
  using FurtherBits = std::conditional_t<kHasEightBits, int8_t, int16_t>;
  const uint64_t count = parameters.get().count;
  const uint32_t type = parameters.get().type;
  Tensor tensor{.p = parameters,
                .g = gradients,
                .m = Buffer<Moment>(context, count),
                .v = Buffer<Moment>(context, count)};
  if (type == KILN_FLOAT16) tensor.master = Buffer<float>(context, count);
  if (type == KILN_BFLOAT16) tensor.master = Buffer<FurtherBits>(context, count);
  if (kHasEightBits) tensor.scales = Buffer<int8_t>(context, KILN_OPTIM_SCALES(count));
  return tensor;
}

// The defaults are PyTorch's.
struct Group {
  double lr = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double eps = 1e-8;
  double weight_decay = 0.01;
  bool maximize = false;
};

enum class NormKind : uint32_t {
  kL2 = KILN_NORM_L2,
  kL1 = KILN_NORM_L1,
  kInfinity = KILN_NORM_INFINITY
};

enum class OnNonfinite : uint32_t {
  kPropagate = KILN_NONFINITE_PROPAGATE,
  kThrow = KILN_NONFINITE_ERROR,
  kSkip = KILN_NONFINITE_SKIP
};

struct Clipping {
  double max_norm = 1;
  double grad_scale = 1;
  NormKind norm = NormKind::kL2;
  OnNonfinite on_nonfinite = OnNonfinite::kPropagate;
  // Single floats on the device, which optim.h describes.
  Array whole_norm{}, loss_scale{}, overflowed{}, norm_out{};
};

namespace detail {

inline kiln_optim_tensor ToC(const Tensor& t) {
  return {.struct_size = sizeof(kiln_optim_tensor),
          .p = t.p.get(),
          .g = t.g.get(),
          .m = t.m.get(),
          .v = t.v.get(),
          .max_v = t.max_v.get(),
          .p_copy = t.p_copy.get(),
          .group = t.group,
          .master = t.master.get(),
          .scales = t.scales.get(),
          .step = t.step.get()};
}

inline kiln_optim_group ToC(const Group& g) {
  return {.struct_size = sizeof(kiln_optim_group),
          .lr = g.lr,
          .beta1 = g.beta1,
          .beta2 = g.beta2,
          .eps = g.eps,
          .weight_decay = g.weight_decay,
          .maximize = g.maximize ? 1U : 0U,
          .reserved = 0};
}

inline kiln_optim_clipping ToC(const Clipping& c) {
  return {.struct_size = sizeof(kiln_optim_clipping),
          .max_norm = c.max_norm,
          .grad_scale = c.grad_scale,
          .norm = static_cast<uint32_t>(c.norm),
          .on_nonfinite = static_cast<uint32_t>(c.on_nonfinite),
          .whole_norm = c.whole_norm.get(),
          .loss_scale = c.loss_scale.get(),
          .overflowed = c.overflowed.get(),
          .norm_out = c.norm_out.get()};
}

inline kiln_optim_array ToC(const Array& array) { return array.get(); }

template <typename T>
auto AllToC(std::span<const T> all) {
  std::vector<decltype(ToC(all.front()))> converted;
  converted.reserve(all.size());
  for (const T& each : all) converted.push_back(ToC(each));
  return converted;
}

}  // namespace detail

// The fused optimizer. Steps are queued.
class Optimizer {
 public:
  Optimizer(const Context& context, const std::vector<Tensor>& tensors)
      : Optimizer(kiln_optim_create, context, tensors) {}

  // Ignores every `g`. Steps leave the tensors alone until SetGradients gives them gradients.
  static Optimizer Resting(const Context& context, const std::vector<Tensor>& tensors) {
    return {kiln_optim_create_resting, context, tensors};
  }

  // Takes one array for each tensor. Steps skip a tensor whose array is absent.
  void SetGradients(const std::vector<Array>& gradients) const {
    Check(
        kiln_optim_set_gradients(get(), detail::AllToC<Array>(gradients).data(), gradients.size()));
  }

  // A tensor's `group` is an index into `groups`.
  void StepGroups(std::span<const Group> groups,
                  const std::optional<Clipping>& clipping = std::nullopt) const {
    const kiln_optim_clipping given = detail::ToC(clipping.value_or(Clipping{}));
    Check(kiln_optim_step(get(), detail::AllToC(groups).data(), groups.size(),
                          clipping ? &given : nullptr));
  }

  void Step(const Group& group = {}, const std::optional<Clipping>& clipping = std::nullopt) const {
    StepGroups({&group, 1}, clipping);
  }

  // Waits for queued steps. A checkpoint needs this state, TensorSteps and the tensors' contents.
  [[nodiscard]] kiln_optim_state State() const {
    auto state = Sized<kiln_optim_state>();
    Check(kiln_optim_get_state(get(), &state));
    return state;
  }
  void Restore(const kiln_optim_state& state) const { Check(kiln_optim_set_state(get(), &state)); }

  // Returns how many updates each tensor has had. Call SetTensorSteps after Restore, not before.
  [[nodiscard]] std::vector<uint64_t> TensorSteps() const {
    std::vector<uint64_t> steps(tensor_count_);
    Check(kiln_optim_get_tensor_steps(get(), steps.data(), steps.size()));
    return steps;
  }
  void SetTensorSteps(std::span<const uint64_t> steps) const {
    Check(kiln_optim_set_tensor_steps(get(), steps.data(), steps.size()));
  }

  [[nodiscard]] kiln_optimizer* get() const { return handle_.get(); }

 private:
  Optimizer(decltype(kiln_optim_create) create, Context context, const std::vector<Tensor>& tensors)
      : context_(std::move(context)),
        handle_(kiln::detail::Create<UniqueOptimizer>(
            create, context_.get(), detail::AllToC<Tensor>(tensors).data(), tensors.size())),
        tensor_count_(tensors.size()) {}

  Context context_;  // Holding the context keeps its log callback alive.
  std::shared_ptr<kiln_optimizer> handle_;
  size_t tensor_count_;
};

// Operations that treat several arrays of gradients as one vector.
class Gradients {
 public:
  Gradients(Context context, std::vector<Array> arrays)
      : context_(std::move(context)),
        arrays_(std::move(arrays)),
        given_(detail::AllToC<Array>(arrays_)) {}

  [[nodiscard]] double Norm(NormKind kind = NormKind::kL2) const {
    double norm = 0;
    Check(kiln_optim_norm(context_.get(), given_.data(), given_.size(), static_cast<uint32_t>(kind),
                          &norm));
    return norm;
  }

  // Writes the norm to one float on the device, and does not wait.
  void Measure(const Array& norm_out, NormKind kind = NormKind::kL2) const {
    Check(kiln_optim_measure(context_.get(), given_.data(), given_.size(),
                             static_cast<uint32_t>(kind), &norm_out.get()));
  }

  // Clips, and does not wait. The clipping's `norm_out` can receive the norm.
  void QueueClip(const Clipping& clipping) const {
    const kiln_optim_clipping given = detail::ToC(clipping);
    Check(kiln_optim_clip(context_.get(), given_.data(), given_.size(), &given, nullptr));
  }

  // Returns the norm from before clipping.
  double Clip(const Clipping& clipping = {}) const {
    const kiln_optim_clipping given = detail::ToC(clipping);
    double norm = 0;
    Check(kiln_optim_clip(context_.get(), given_.data(), given_.size(), &given, &norm));
    return norm;
  }

  void Scale(float factor) const {
    Check(kiln_optim_scale(context_.get(), given_.data(), given_.size(), factor));
  }

 private:
  Context context_;
  std::vector<Array> arrays_;
  std::vector<kiln_optim_array> given_;
};

// Makes update number `step`, counted from 1, without an optimizer.
inline void AdamW(const Context& context, const Tensor& tensor, const Group& group, uint64_t step) {
  const kiln_optim_tensor given_tensor = detail::ToC(tensor);
  const kiln_optim_group given_group = detail::ToC(group);
  Check(kiln_optim_adamw(context.get(), &given_tensor, &given_group, step, nullptr));
}

}  // namespace kiln::optim
