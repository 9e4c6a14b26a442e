// The calls that concern every family: the one place that lists them.
#include "families.hpp"

#include "core/abi.hpp"
#include "core/text.hpp"
#include "kiln/opencl.h"
#include "optim/programs.hpp"
#include "post/self_test.hpp"
#include "post/shapes.hpp"
#include "runtime/opencl/opencl.hpp"
#include "scan/programs.hpp"
#include "trace/programs.hpp"

using namespace kiln;

namespace {

// A family ignores another's variant, so only here can a misspelt one be told.
void RequireKnown(const Variant& variant) {
  const std::string& shape = variant.shape;
  std::string allowed = "cpu, gpu";
  bool known = shape.empty() || shape == "cpu" || shape == "gpu";
  for (const std::string_view name : post::VariantNames()) {
    known = known || shape == name;
    allowed += fmt::format(", {}", name);
  }
  if (!known) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "the variant (KILN_VARIANT) is {}; Kiln allows {}, each also with -plain after it, and "
         "plain",
         Quote(variant.Text()), allowed);
  }
}

kiln_context* NewContext(uint32_t provider, const kiln_context_options* options,
                         std::shared_ptr<_cl_command_queue> queue) {
  auto context = std::make_unique<kiln_context>(
      provider, options != nullptr ? ReadStruct(options, "options") : kiln_context_options{},
      std::move(queue));
  RequireKnown(context->variant());
  return context.release();
}

}  // namespace

std::span<const ShapedFamily* const> kiln::ShapedFamilies() {
  static constexpr std::array kFamilies{&optim::kPrograms, &scan::kPrograms, &trace::kPrograms};
  return kFamilies;
}

kiln_status kiln_context_create(uint32_t provider, const kiln_context_options* options,
                                kiln_context** context) {
  return Guard([&] {
    kiln_context*& created = Required(context, "context") = nullptr;
    created = NewContext(provider, options, nullptr);
  });
}

kiln_status kiln_context_create_on_queue(_cl_command_queue* queue,
                                         const kiln_context_options* options,
                                         kiln_context** context) {
  return Guard([&] {
    kiln_context*& created = Required(context, "context") = nullptr;
    const ForeignQueue foreign = AdoptQueue(queue);
    created = NewContext(foreign.provider, options, foreign.queue);
  });
}

kiln_status kiln_self_test(kiln_context* context) {
  return Guard([&] {
    post::SelfTest(Required(context, "context"));
    if (context->provider().is_cuda_only()) return;
    for (const ShapedFamily* family : ShapedFamilies()) TestThoroughly(*context, *family);
  });
}
