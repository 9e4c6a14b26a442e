// Tensors for the optimizer's tests, laid out with canaries between them.
#pragma once

#include <array>

#include "support/support.hpp"

namespace kiln::test {

using Floats = std::vector<float>;

// The unit of rounding error.
inline constexpr double kU = 0x1p-24;

struct ModelLayout {
  std::vector<uint64_t> sizes;
  uint32_t g_type = KILN_FLOAT32;
  uint32_t copy_type = KILN_FLOAT32;  // That is, no copy.
  bool amsgrad = false;
  uint64_t gap = 3;       // Elements before and after each tensor.
  bool separate = false;  // A buffer for each array of each tensor, not one for each field.
  uint32_t p_type = KILN_FLOAT32;  // One of 16 bits has a master, and no copy.
  uint32_t moment_type = KILN_FLOAT32;
  uint32_t further_bits = KILN_INT16;  // The master of a bfloat16 p.
  bool shows_steps = false;
};

using Field = kiln_optim_array kiln_optim_tensor::*;
inline constexpr Field kP = &kiln_optim_tensor::p;
inline constexpr Field kG = &kiln_optim_tensor::g;
inline constexpr Field kM = &kiln_optim_tensor::m;
inline constexpr Field kV = &kiln_optim_tensor::v;
inline constexpr Field kMaxV = &kiln_optim_tensor::max_v;
inline constexpr Field kCopy = &kiln_optim_tensor::p_copy;
inline constexpr Field kMaster = &kiln_optim_tensor::master;
inline constexpr Field kScales = &kiln_optim_tensor::scales;
inline constexpr Field kStep = &kiln_optim_tensor::step;

// Tensor i is in group i. Values are those of all tensors, end to end, and start as zeros. An
// integer is given as the float of its value.
class Model {
 public:
  Model(kiln_context* context, const ModelLayout& layout);

  void Set(Field field, const Floats& values);
  // Also checks the canaries.
  [[nodiscard]] Floats Get(Field field) const;
  // A hash of every field, in which all NaNs are alike.
  [[nodiscard]] std::string Digest() const;
  [[nodiscard]] std::vector<kiln_optim_array> gradients() const;
  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }

  std::vector<kiln_optim_tensor> tensors;
  uint64_t count = 0;

 private:
  void Add(kiln_context* context, const ModelLayout& layout, Field field, uint32_t type);

  uint64_t gap_;
  std::vector<Field> fields_;
  std::vector<UniqueBuffer> buffers_;
};

// Normally distributed.
Floats RandomFloats(uint64_t seed, uint64_t count, float deviation);

kiln_optim_clipping ClippingOf(double max_norm, double grad_scale, uint32_t norm,
                               uint32_t on_nonfinite);
kiln_optim_state StateOf(kiln_optimizer* optimizer);

}  // namespace kiln::test
