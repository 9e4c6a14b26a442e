// From the caller's structs to the engines'. Whatever is wrong fails by name.
#pragma once

#include <string>

#include "optim/engine.hpp"

namespace kiln::impl::optim {

inline constexpr uint64_t kMaxItems = uint64_t{1} << 24;

enum class TensorUse : uint8_t {
  kAlone,  // Its name is "tensor". If it is empty, it is checked and left out.
  kInOptimizer,
  kResting,  // In an optimizer, without its gradient.
};

std::vector<Tensor> CheckedTensors(const Context& context,
                                   std::span<const kiln_optim_tensor> tensors, TensorUse use);
std::vector<Tensor> CheckedGradients(const Context& context, const kiln_optim_array* gradients,
                                     uint64_t count, Access access);

// What later calls on an optimizer are checked against.
class TensorList {
 public:
  explicit TensorList(std::span<const Tensor> tensors);

  // Some may be absent.
  [[nodiscard]] std::vector<Array> CheckedGradients(const Context& context,
                                                    const kiln_optim_array* gradients,
                                                    uint64_t count) const;
  void CheckOnePerTensor(const void* items, uint64_t count, const char* name) const;

 private:
  std::vector<uint64_t> counts_;
  OverlapCheck written_;
};

// Not yet corrected for a step.
Group CheckedGroup(const kiln_optim_group& group, const std::string& name);
void ApplyCorrections(Group& group, double lr, std::span<const double, 2> reciprocals);

ClipSettings CheckedClipping(const kiln_optim_clipping& clipping);
uint32_t CheckedNorm(uint32_t kind, const char* name);
void CheckSteps(uint64_t steps, std::string_view name);
void CheckCount(uint64_t count, const char* name);

}  // namespace kiln::impl::optim
