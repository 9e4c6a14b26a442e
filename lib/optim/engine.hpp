#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cl/optim/shared.h"
#include "kiln/optim.h"
#include "runtime/work/memory_view.hpp"

namespace kiln::impl::optim {

static_assert(kFloat32 == int{KILN_FLOAT32} && kFloat16 == int{KILN_FLOAT16} &&
              kBfloat16 == int{KILN_BFLOAT16} && kNormL2 == int{KILN_NORM_L2} &&
              kNormL1 == int{KILN_NORM_L1});

inline uint64_t ElementBytes(uint32_t type) { return type == KILN_FLOAT32 ? 4 : 2; }

struct Array {
  [[nodiscard]] bool is_present() const { return memory.size != 0; }

  MemoryView memory{};
  uint32_t type = KILN_FLOAT32;
};

// A tensor whose arrays have been checked. The calls on gradients alone fill in only `g`. An engine
// takes no tensor that is empty or lacks `g`.
struct Tensor {
  uint64_t count = 0;
  Array g{}, p{}, m{}, v{}, max_v{}, p_copy{};
  uint32_t group = 0;
};

// The scalar arithmetic between the two passes, in floats alone so that any device can match it.

// Returns 0 for a power below the normal range.
float PowerOfTwo(int exponent);

// A chunk is summed in units of 2 to this power, which is 0 for ordinary gradients.
int UnitExponent(uint32_t largest);

// Fills in the two fields that depend on the step.
void Correct(Group& group, uint64_t step);

// Updates the step's state from the chunks' sums, and corrects the groups for its step.
void Decide(std::span<const Partial> partials, const ClipSettings& clip, std::span<Group> groups,
            StepState& state);

// The stages of a step, on one provider. Call them with the queue's lock.
class Engine : public Resource {
 public:
  // The caller keeps the tensors alive for as long as it calls the stages.
  virtual void SetTensors(std::span<const Tensor> tensors) = 0;
  virtual void SetSettings(const ClipSettings& clip, std::span<const Group> groups) = 0;
  virtual void SetState(const StepState& state) = 0;
  // It waits for the queued stages.
  virtual StepState GetState() = 0;

  // The first pass, if the settings ask for one, and the decision that follows from it.
  virtual void MeasureNorm() = 0;
  // The second pass either scales the gradients, or updates the parameters.
  virtual void Scale() = 0;
  virtual void Update() = 0;
};

// The reference. Every device gives the bits that it gives.
std::unique_ptr<Engine> MakeHostEngine(const Threads& threads = {});
// This engine's launches sign receipts, so a fault shows at the next wait.
std::unique_ptr<Engine> MakeDeviceEngine(Context& context);

}  // namespace kiln::impl::optim
