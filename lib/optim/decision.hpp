// The scalar arithmetic between the two passes, in floats alone so that any device can match it.
#pragma once

#include <span>

#include "cl/optim/shared.h"

namespace kiln::impl::optim {

// Returns 0 for a power below the normal range.
float PowerOfTwo(int exponent);

// A chunk is summed in units of 2 to this power, which is 0 for ordinary gradients.
int UnitExponent(uint32_t largest);

// Fills in the two fields that depend on the step.
void Correct(Group& group, uint64_t step);

// Updates the step's state from the chunks' sums, and corrects the groups for its step.
void Decide(std::span<const Partial> partials, const ClipSettings& clip, std::span<Group> groups,
            StepState& state);

}  // namespace kiln::impl::optim
