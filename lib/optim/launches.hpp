// Sorting tensors into as few launches as the kernels' arguments allow.
#pragma once

#include <vector>

#include "optim/engine.hpp"

namespace kiln::impl::optim {

struct Launch {
  uint32_t first_row = 0;
  uint32_t rows = 0;
  uint64_t chunks = 0;
  std::vector<const DeviceMemory*> buffers{};  // What the slots from 1 on hold.
  // All the memory that the launch reaches by address, and the part of it that holds gradients.
  std::vector<const DeviceMemory*> addressed{}, addressed_gradients{};
};

struct LaunchPlan {
  std::vector<TableRow> rows;
  std::vector<Launch> launches;
  uint64_t chunks = 0;
  bool has_steps = false;  // Whether any row has one.
};

// Tensors that rest get no row.
LaunchPlan PlanLaunches(std::span<const Tensor> tensors, bool takes_addresses);

}  // namespace kiln::impl::optim
