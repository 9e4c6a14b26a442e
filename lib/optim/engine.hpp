#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "cl/optim/shared.h"
#include "kiln/optim.h"
#include "runtime/work/memory_view.hpp"

namespace kiln::impl::optim {

static_assert(kFloat32 == int{KILN_FLOAT32} && kFloat16 == int{KILN_FLOAT16} &&
              kBfloat16 == int{KILN_BFLOAT16} && kInt8 == int{KILN_INT8} &&
              kInt16 == int{KILN_INT16} && kNormL2 == int{KILN_NORM_L2} &&
              kNormL1 == int{KILN_NORM_L1} && kNormInfinity == int{KILN_NORM_INFINITY} &&
              KILN_OPTIM_SCALES(kBlock) == 2 && KILN_OPTIM_SCALES(kBlock + 1) == 4);

inline uint64_t ElementBytes(uint32_t type) {
  if (type == KILN_INT8) return 1;
  return type == KILN_FLOAT32 ? 4 : 2;
}

struct Array {
  [[nodiscard]] bool is_present() const { return memory.size != 0; }

  MemoryView memory{};
  uint32_t type = KILN_FLOAT32;
};

// A tensor whose arrays have been checked. The calls on gradients alone fill in only `g`.
struct Tensor {
  [[nodiscard]] bool rests() const { return count != 0 && !g.is_present(); }
  // In the order of kArrayG and so on.
  [[nodiscard]] std::array<const Array*, kArrays> arrays() const {
    return {&g, &p, &companion, &m, &v, &max_v, &scales, &step};
  }

  uint64_t count = 0;
  Array g{}, p{};
  Array companion{};  // The C API's p_copy or master.
  Array m{}, v{}, max_v{}, scales{}, step{};
  uint32_t group = 0;
};

// The floats of a kiln_optim_clipping that lie on the device.
struct Signals {
  Array whole_norm{}, loss_scale{}, overflowed{}, norm_out{};
};

// The scalar arithmetic between the two passes, in floats alone so that any device can match it.

// Returns 0 for a power below the normal range.
float PowerOfTwo(int exponent);

// A chunk is summed in units of 2 to this power, which is 0 for ordinary gradients.
int UnitExponent(uint32_t largest);

Progress ProgressAt(uint64_t steps, const Group& group);

// Updates the step's state from the chunks' sums.
void Conclude(std::span<const Partial> partials, ClipSettings clip, const Signals& signals,
              StepState& state);

// Counts an update of each tensor that does not rest.
void CountUpdates(std::span<const Tensor> tensors, std::span<const Group> groups,
                  std::span<Progress> progress);

// The stages of a step, on one provider. Call them with the queue's lock.
class Engine : public Resource {
 public:
  // The caller keeps the tensors alive for as long as it calls the stages. This takes all the
  // memory that they need, even for the tensors that rest.
  virtual void SetTensors(std::span<const Tensor> tensors) = 0;
  // With no groups, the tensors are only gradients.
  virtual void SetSettings(const ClipSettings& clip, std::span<const Group> groups) = 0;
  virtual void SetState(const StepState& state) = 0;
  virtual void SetProgress(std::span<const Progress> of_each_tensor) = 0;
  // These two wait for the queued stages.
  virtual StepState GetState() = 0;
  virtual std::vector<Progress> GetProgress() = 0;

  // The first pass, if the settings ask for one, and the decision that follows from it.
  virtual void Decide(const Signals& signals) = 0;
  // The second pass either scales the gradients, or updates the parameters.
  virtual void Scale() = 0;
  virtual void Update() = 0;
};

// The reference. Every device gives the bits that it gives.
std::unique_ptr<Engine> MakeHostEngine(const Threads& threads = {});
// This engine's launches sign receipts, so a fault shows at the next wait.
std::unique_ptr<Engine> MakeDeviceEngine(Context& context);

}  // namespace kiln::impl::optim
