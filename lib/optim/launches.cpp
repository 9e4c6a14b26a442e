#include "optim/launches.hpp"

#include <algorithm>
#include <array>

#include "core/sizes.hpp"

namespace kiln::impl::optim {
namespace {

// Kernels find an array at an offset in a buffer, or with no buffer by its address.
using Buffers = std::array<const DeviceMemory*, kArrays>;

struct PlacedTensor {
  Buffers buffers{};
  Buffers addressed{};
  TableRow row{};
};

PlacedTensor Place(const Tensor& t, size_t index, uint64_t first_partial, bool takes_addresses) {
  PlacedTensor placed;
  const auto place = [&](size_t which) -> uint64_t {
    const Array& array = *t.arrays().at(which);
    if (!array.is_present()) return 0;
    const bool has_address = takes_addresses && array.memory.start.is_absolute();
    (has_address ? placed.addressed : placed.buffers).at(which) = array.memory.device;
    return has_address ? array.memory.start.byte : array.memory.offset;
  };
  placed.row = {.first_chunk = 0,
                .first_partial = first_partial,
                .count = t.count,
                .g = place(kArrayG),
                .p = place(kArrayP),
                .companion = place(kArrayCompanion),
                .m = place(kArrayM),
                .v = place(kArrayV),
                .max_v = place(kArrayMaxV),
                .scales = place(kArrayScales),
                .step = place(kArrayStep),
                .slots = 0,
                .has_step = t.step.is_present() ? 1U : 0U,
                .group = t.group,
                .tensor = static_cast<uint32_t>(index),
                .formats = {.g = t.g.type,
                            .p = t.p.type,
                            .companion = t.companion.type,
                            .moments = t.m.type,
                            .amsgrad = t.max_v.is_present() ? 1U : 0U}};
  return placed;
}

// Gives each buffer a slot, and returns TableRow::slots. If they do not all fit, it takes none.
std::optional<uint64_t> TakeSlots(std::vector<const DeviceMemory*>& slots, const Buffers& buffers) {
  const size_t taken_before = slots.size();
  uint64_t numbers = 0;
  for (size_t array = 0; array < buffers.size(); ++array) {
    if (buffers[array] == nullptr) continue;
    const auto index =
        static_cast<size_t>(std::ranges::find(slots, buffers[array]) - slots.begin());
    if (index == slots.size()) slots.push_back(buffers[array]);
    numbers |= uint64_t{index + 1} << (array * kSlotBits);
  }
  if (slots.size() <= kSlots) return numbers;
  slots.resize(taken_before);
  return std::nullopt;
}

void Note(std::vector<const DeviceMemory*>& memories, const DeviceMemory* memory) {
  if (memory != nullptr && (memories.empty() || memories.back() != memory)) {
    memories.push_back(memory);
  }
}

void Add(LaunchPlan& plan, const PlacedTensor& tensor) {
  std::optional<uint64_t> slots;
  if (!plan.launches.empty()) slots = TakeSlots(plan.launches.back().buffers, tensor.buffers);
  if (!slots) {
    plan.launches.push_back({.first_row = static_cast<uint32_t>(plan.rows.size())});
    slots = TakeSlots(plan.launches.back().buffers, tensor.buffers);
  }
  Launch& launch = plan.launches.back();
  TableRow& row = plan.rows.emplace_back(tensor.row);
  row.first_chunk = launch.chunks;
  row.slots = slots.value_or(0);
  ++launch.rows;
  launch.chunks += DivideUp(row.count, kChunk);
  plan.has_steps = plan.has_steps || row.has_step != 0;
  for (const DeviceMemory* memory : tensor.addressed) Note(launch.addressed, memory);
  Note(launch.addressed_gradients, tensor.addressed[kArrayG]);
}

void RemoveRepeats(std::vector<const DeviceMemory*>& memories) {
  std::ranges::sort(memories);
  memories.erase(std::unique(memories.begin(), memories.end()), memories.end());
}

}  // namespace

LaunchPlan PlanLaunches(std::span<const Tensor> tensors, bool takes_addresses) {
  LaunchPlan plan;
  std::vector<PlacedTensor> placed;
  placed.reserve(tensors.size());
  plan.rows.reserve(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i].rests()) continue;
    placed.push_back(Place(tensors[i], i, plan.chunks, takes_addresses));
    plan.chunks += DivideUp(tensors[i].count, kChunk);
  }
  if (!std::ranges::is_sorted(placed, {}, &PlacedTensor::buffers)) {
    std::ranges::stable_sort(placed, {}, &PlacedTensor::buffers);
  }
  for (const PlacedTensor& tensor : placed) Add(plan, tensor);
  for (Launch& launch : plan.launches) {
    RemoveRepeats(launch.addressed);
    RemoveRepeats(launch.addressed_gradients);
  }
  return plan;
}

}  // namespace kiln::impl::optim
