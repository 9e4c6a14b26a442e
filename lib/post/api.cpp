// C entry points of kiln/post.h.
#include "core/abi.hpp"
#include "core/sizes.hpp"
#include "kiln/post.h"
#include "post/arguments.hpp"
#include "post/family.hpp"
#include "runtime/devices/lineup.hpp"

using namespace kiln;
using namespace kiln::impl;
using namespace kiln::impl::post;

namespace {

// `locate` validates the positions, and gives a request with only those filled in.
kiln_status Run(kiln_context* context, const kiln_post_request* theirs, kiln_post_result* result,
                const auto& locate) {
  Outcome outcome;
  bool result_is_usable = false;
  const kiln_status status = Guard([&] {
    const kiln_post_request given = ReadStruct(theirs, "request");
    if (result != nullptr || given.search != KILN_POST_SEARCH_NONE) {
      CheckedStructSize(result, "result");
      result_is_usable = true;
    }
    const Request positions = locate();
    Request request = CheckedRequest(given, positions.count);
    request.first = positions.first;
    request.positions = positions.positions;
    const Control control(ControlOf(given.control).get());
    LineupOf(context).Run(
        [&](Context& chosen) { chosen.State<Labeler>().Compute(request, control, outcome); });
  });
  if (result_is_usable) {
    auto ours = Sized<kiln_post_result>();
    ours.computed = outcome.computed;
    if (outcome.solution) {
      ours.found = 1;
      ours.position = outcome.solution->position;
      std::ranges::copy(outcome.solution->hash, ours.hash);
    }
    WriteStruct(ours, result, "result");
  }
  return status;
}

void Publish(const Context& context, const Labeler::Readiness& ready, kiln_post_plan* theirs) {
  if (theirs == nullptr) return;
  const Plan& plan = ready.plan;
  const uint64_t buffers =
      DivideUp(plan.groups, Planner(context.provider(), 0).GroupsPerBuffer(plan));
  WriteStruct({.struct_size = 0,
               .shape = plan.shape->name,
               .labels_in_flight = plan.wave(),
               .scratch_bytes = plan.scratch_bytes(),
               .efficient_call = 2 * ready.stretch,
               .scratch_buffers = static_cast<uint32_t>(buffers),
               .lookup_gap = plan.gap(),
               .group_labels = plan.group_labels(),
               .steps_per_launch = plan.is_for_gpu() ? plan.gpu().steps_per_launch : 0,
               .has_lean_loop = plan.is_for_gpu() && plan.gpu().is_lean ? 1U : 0U,
               .reserved = 0},
              theirs, "plan");
}

}  // namespace

kiln_status kiln_post_range(kiln_context* context, const kiln_post_request* request, uint64_t first,
                            uint64_t last, kiln_post_result* result) {
  return Run(context, request, result, [&] {
    if (last < first) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "last is {}; it must not be below first, {}", last, first);
    }
    Request positions;
    positions.first = first;
    // All 2^64 positions count as one fewer: no search lives to miss the last.
    positions.count = std::min(last - first, kUnlimited - 1) + 1;
    return positions;
  });
}

kiln_status kiln_post_list(kiln_context* context, const kiln_post_request* request,
                           const uint64_t* positions, uint64_t count, kiln_post_result* result) {
  return Run(context, request, result, [&] {
    Request listed;
    if (count != 0) listed.positions = ListOfPositions(&Required(positions, "positions"));
    listed.count = count;
    return listed;
  });
}

kiln_status kiln_post_pack(const uint8_t* hashes, uint64_t count, uint32_t label_bits,
                           uint8_t* labels, uint64_t labels_size) {
  return Guard([&] {
    const std::span output =
        CheckedLabels(&Required(labels, "labels"), labels_size, count, label_bits);
    PackLabels({reinterpret_cast<const Hash*>(&Required(hashes, "hashes")), count}, label_bits, 0,
               output);
  });
}

kiln_status kiln_post_prepare(kiln_context* context, uint64_t n, kiln_post_plan* plan) {
  return Guard([&] {
    LineupOf(context).Run([&](Context& chosen) {
      Publish(chosen, chosen.State<Labeler>().Prepare(CheckedN(n), Control()), plan);
    });
  });
}

kiln_status kiln_post_tune(kiln_context* context, uint64_t n, kiln_control* control,
                           kiln_post_plan* plan) {
  return Guard([&] {
    const Control steering(ControlOf(control).get());
    LineupOf(context).Run([&](Context& chosen) {
      auto& labeler = chosen.State<Labeler>();
      Publish(chosen, labeler.Prepare(CheckedN(n), steering, Labeler::Tunes::kNow), plan);
    });
  });
}

kiln_status kiln_post_compare_drivers(uint32_t provider, const kiln_context_options* options,
                                      kiln_control* control) {
  return Guard([&] {
    CompareDrivers(FindProvider(provider),
                   options != nullptr ? ReadStruct(options, "options") : kiln_context_options{},
                   Control(ControlOf(control).get()));
  });
}
