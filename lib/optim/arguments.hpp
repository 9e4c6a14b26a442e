// From the caller's structs to the engines'. Whatever is wrong fails by name.
#pragma once

#include <string>

#include "optim/engine.hpp"

namespace kiln::optim {

inline constexpr uint64_t kMaxItems = uint64_t{1} << 24;

// Empty tensors are checked, and left out. With `is_list` false the name is "tensor".
std::vector<Tensor> CheckedTensors(const Context& context,
                                   std::span<const kiln_optim_tensor> tensors, bool is_list);
std::vector<Tensor> CheckedGradients(const Context& context, const kiln_optim_array* gradients,
                                     uint64_t count, Access access);

// Not yet corrected for a step.
Group CheckedGroup(const kiln_optim_group& group, const std::string& name);
void ApplyCorrections(Group& group, double lr, std::span<const double, 2> reciprocals);

ClipSettings CheckedClipping(const kiln_optim_clipping& clipping);
uint32_t CheckedNorm(uint32_t kind, const char* name);
void CheckCount(uint64_t count, const char* name);

}  // namespace kiln::optim
