#include <algorithm>

#include "core/error.hpp"
#include "core/sizes.hpp"
#include "core/text.hpp"
#include "post/plan/plan.hpp"
#include "runtime/devices/vendors.hpp"

namespace kiln::impl::post {
namespace {

// The most scratch pointers that the shape's kernels can take.
uint32_t MostBuffers(const Shape& shape) {
  return shape.kind == ShapeKind::kCpu || shape.kind == ShapeKind::kGpu ? 64 : 1;
}

// The CUDA kernels work in whole warps.
uint32_t SmallestGroup(const Shape& shape) {
  return shape.kind == ShapeKind::kCuda ? 32 : shape.lanes_per_label;
}

// Longer launches gain up to 4% on an H200, but a slow integrated GPU's watchdog allows only short
// ones. The tuner lengthens those.
uint32_t DefaultSteps(const Provider& provider, uint32_t gap) {
  const bool has_no_watchdog = provider.type == KILN_TYPE_GPU && !provider.may_drive_display;
  return has_no_watchdog ? std::bit_floor(kMostStepsOfALaunch / gap) : 512;
}

// Leaves room for the driver, the batches' own buffers, and a screen or the rest of the system.
uint64_t DeviceBudget(const Provider& provider) {
  if (provider.shares_host_memory) return provider.memory / 2;
  const uint64_t headroom = provider.may_drive_display ? std::max(kGiB, provider.memory / 8)
                                                       : std::max(512 * kMiB, provider.memory / 32);
  return provider.memory - std::min(headroom, provider.memory / 2);
}

// The budget goes in sixteenths of the device, so that small changes in what is free keep the tuned
// plan.
uint64_t FreeBudget(const Provider& provider, uint64_t free) {
  const uint64_t usable = free - std::min(512 * kMiB, free / 4);
  if (usable >= DeviceBudget(provider)) return kUnlimited;
  const uint64_t step = std::max<uint64_t>(1, provider.memory / 16);
  return usable >= step ? usable / step * step : usable;
}

}  // namespace

Planner::Planner(const Provider& provider, uint64_t memory_limit, const Findings& findings)
    : provider_(provider),
      budget_(std::min({DeviceBudget(provider), FreeBudget(provider, findings.free_memory),
                        memory_limit != 0 ? memory_limit : kUnlimited})),
      group_limit_(std::min({uint64_t{256}, provider.max_group_size, findings.group_limit})) {}

std::optional<Plan> Planner::Suggest(const Shape& shape, uint32_t n, Form form) const {
  const Plan plan{.shape = &shape, .form = form, .n = n, .groups = provider_.compute_units};
  if (shape.kind == ShapeKind::kHost) return Fit(plan);
  return shape.is_for_gpu() ? DefaultForGpu(plan) : DefaultForCpu(plan);
}

Plan Planner::Default(const Shape& shape, uint32_t n, Form form) const {
  if (const std::optional<Plan> plan = Suggest(shape, n, form)) return *plan;
  Fail(KILN_ERROR_OUT_OF_MEMORY,
       "N={} takes {} of scratch a label, and the {} shape cannot fit in the {} allowed on "
       "{}; raise the memory limit or lower N",
       n, ByteSize(n * kEntryBytes), shape.name, ByteSize(budget_), provider_.title());
}

std::optional<Plan> Planner::DefaultForCpu(Plan plan) const {
  CpuPlan& cpu = plan.cpu();
  // Beyond this, more labels in flight are not worth their memory.
  const uint64_t share = std::min(budget_ / plan.groups, 256 * kMiB);
  const auto fits = [&] { return plan.group_bytes() <= share && GroupsPerBuffer(plan) != 0; };
  // A narrower set mixes sooner, so it takes more of them to outlast a cache miss.
  const bool is_wide = plan.shape->vector_width == 16;
  cpu.sets = is_wide ? 3 : 4;
  if (plan.shape->is_in_words()) {
    cpu.interleave = is_wide ? provider_.vector_latency : 1;  // More blocks would only spill.
    if (fits()) return Fit(plan);
    plan.shape = RowShape(plan.shape->vector_width);  // With fewer sets, rows are faster.
  }
  // AVX-512 has registers for all the blocks that its latency needs; AVX2's hold three.
  cpu.interleave = is_wide ? 2 * provider_.vector_latency : 3;
  while (!fits()) {
    if (cpu.sets > 1) {
      --cpu.sets;
    } else if (cpu.interleave > 1) {
      --cpu.interleave;
    } else if (plan.shape->vector_width > 4) {
      plan.shape = RowShape(plan.shape->vector_width / 2);
    } else {
      break;
    }
  }
  return Fit(plan);
}

std::optional<Plan> Planner::DefaultForGpu(Plan plan) const {
  GpuPlan& gpu = plan.settings.emplace<GpuPlan>();
  const uint32_t smallest = SmallestGroup(*plan.shape);
  const Vendor& vendor = VendorOf(provider_);
  const uint64_t lockstep = std::max(vendor.lockstep_items, smallest);
  std::optional<Plan> best;
  // Each step of the gap costs a quarter more arithmetic, which pays while memory limits the
  // labels.
  for (const uint32_t gap : {1U, 2U, 3U, 4U, 8U, 16U, 32U}) {
    if (best && gap > vendor.largest_default_gap) break;
    gpu.gap = gap;
    gpu.steps_per_launch = std::min(plan.n, DefaultSteps(provider_, gap));
    gpu.group_size = static_cast<uint32_t>(
        std::bit_floor(std::min(lockstep * plan.shape->lanes_per_label, group_limit_)));
    // Recomputing costs less than idling half of a warp, up to a gap of 4.
    const uint32_t narrowest = gap < 4 ? gpu.group_size : smallest;
    for (; gpu.group_size >= std::max(narrowest, smallest); gpu.group_size /= 2) {
      plan.groups = BusyGroups(plan);
      const std::optional<Plan> fitted = Fit(plan);
      if (!fitted) continue;
      if (fitted->groups == plan.groups) return fitted;
      best = fitted;
      break;
    }
  }
  return best;
}

uint32_t Planner::BusyGroups(const Plan& plan) const {
  if (!plan.is_for_gpu()) return provider_.compute_units;
  const Vendor& vendor = VendorOf(provider_);
  const uint64_t resident = std::min<uint64_t>(vendor.items_per_unit / plan.group_size(),
                                               vendor.local_per_unit / plan.local_bytes());
  return provider_.compute_units * std::max(1U, static_cast<uint32_t>(resident));
}

bool Planner::IsLegal(const Plan& plan) const {
  const auto is_within = [](uint64_t value, uint64_t least, uint64_t most) {
    return value >= least && value <= most;
  };
  if (!plan.is_for_gpu()) {
    const auto& [interleave, sets, prefetch_stages] = plan.cpu();
    return is_within(interleave, 1, 8) && is_within(sets, 1, 8) && is_within(prefetch_stages, 1, 2);
  }
  const auto& [group_size, gap, steps, is_lean] = plan.gpu();
  if (is_lean && plan.shape->lanes_per_label != 1) return false;
  return std::has_single_bit(group_size) &&
         is_within(group_size, SmallestGroup(*plan.shape), group_limit_) &&
         plan.local_bytes() <= provider_.local_memory && is_within(gap, 1, 32) &&
         std::has_single_bit(steps) && is_within(steps, gap, plan.n);
}

std::optional<Plan> Planner::Fit(Plan plan) const {
  if (!IsLegal(plan)) return std::nullopt;
  const uint64_t reachable = uint64_t{GroupsPerBuffer(plan)} * MostBuffers(*plan.shape);
  plan.groups = static_cast<uint32_t>(
      std::min({uint64_t{plan.groups}, budget_ / plan.group_bytes(), reachable}));
  // A launch lasts as long as its fullest compute unit, once each has groups enough to be busy.
  if (plan.groups > 4 * provider_.compute_units)
    plan.groups -= plan.groups % provider_.compute_units;
  if (plan.groups == 0) return std::nullopt;
  return plan;
}

uint32_t Planner::GroupsPerBuffer(const Plan& plan) const {
  const uint64_t vendor_limit = VendorOf(provider_).max_buffer;
  if (plan.group_bytes() > vendor_limit) return 0;
  const uint64_t largest = MostBuffers(*plan.shape) == 1
                               ? provider_.memory
                               : std::min(provider_.max_allocation, vendor_limit);
  return static_cast<uint32_t>(largest >= plan.scratch_bytes() ? plan.groups
                                                               : largest / plan.group_bytes());
}

std::vector<uint64_t> Planner::BufferSizes(const Plan& plan) const {
  const uint32_t each = std::max(1U, GroupsPerBuffer(plan));
  std::vector<uint64_t> sizes;
  for (uint32_t first = 0; first < plan.groups; first += each) {
    sizes.push_back(std::min(each, plan.groups - first) * plan.group_bytes());
  }
  return sizes;
}

}  // namespace kiln::impl::post
