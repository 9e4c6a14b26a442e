// Converts the caller's structs to the engines'. An error names the field that is wrong.
#pragma once

#include <string>

#include "core/abi.hpp"
#include "optim/engine.hpp"

KILN_RELEASED_UP_TO(kiln_optim_tensor, group);
KILN_RELEASED_UP_TO(kiln_optim_group, reserved);
KILN_RELEASED_UP_TO(kiln_optim_clipping, on_nonfinite);
KILN_RELEASED_UP_TO(kiln_optim_state, reserved);

namespace kiln::impl::optim {

inline constexpr uint64_t kMaxItems = uint64_t{1} << 24;

enum class TensorUse : uint8_t {
  kAlone,  // Messages call it "tensor".
  kInOptimizer,
  kResting,  // It is in an optimizer, but has no gradient yet.
};

std::vector<Tensor> CheckedTensors(const Context& context,
                                   std::span<const kiln_optim_tensor> tensors, TensorUse use);
std::vector<Tensor> CheckedGradients(const Context& context, const kiln_optim_array* gradients,
                                     uint64_t count, Access access);

// What later calls on an optimizer are checked against.
class TensorList {
 public:
  explicit TensorList(std::span<const Tensor> tensors);

  // A gradient may be absent, and is then an empty Array.
  [[nodiscard]] std::vector<Array> CheckedGradients(const Context& context,
                                                    const kiln_optim_array* gradients,
                                                    uint64_t count) const;
  void CheckOnePerTensor(const void* items, uint64_t count, const char* name) const;

 private:
  std::vector<uint64_t> counts_;
  OverlapCheck written_;
};

Group CheckedGroup(const kiln_optim_group& group, const std::string& name);
Progress CheckedCorrections(uint64_t step, double lr, std::span<const double, 2> reciprocals);

ClipSettings CheckedClipping(const kiln_optim_clipping& clipping);
Signals CheckedSignals(const Context& context, const kiln_optim_clipping& clipping);
// One float32, or absent.
Array CheckedFloat(const Context& context, const kiln_optim_array& array, Access access,
                   const std::string& name);
// The other signals may lie anywhere, since they are read before anything is written.
void RequireApart(const Array& norm_out, std::span<const Tensor> tensors);

uint32_t CheckedNorm(uint32_t kind, const char* name);
void CheckSteps(uint64_t steps, std::string_view name);
void CheckCount(uint64_t count, const char* name);

}  // namespace kiln::impl::optim
