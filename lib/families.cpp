// The calls that concern every family.
#include "families.hpp"

#include "core/abi.hpp"
#include "core/text.hpp"
#include "kiln/opencl.h"
#include "runtime/cuda/cuda.hpp"
#include "runtime/devices/lineup.hpp"
#include "runtime/opencl/opencl.hpp"

using namespace kiln;
using namespace kiln::impl;

namespace {

// A family ignores another's variant, so only here can a misspelt one be told.
void RequireKnown(const Variant& variant) {
  const std::string& shape = variant.shape;
  std::string allowed = fmt::format("cpu, gpu, {}", kCudaOnly);
  bool known = shape.empty() || shape == "cpu" || shape == "gpu" || shape == kCudaOnly;
  for (const Family* family : kFamilies) {
    if (family->own_shapes == nullptr) continue;
    for (const std::string_view name : family->own_shapes()) {
      known = known || shape == name;
      allowed += fmt::format(", {}", name);
    }
  }
  if (!known) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "the variant (KILN_VARIANT) is {}; Kiln allows {}, each also with -plain after it, and "
         "plain",
         Quote(variant.Text()), allowed);
  }
}

kiln_context_options OptionsOf(const kiln_context_options* options) {
  return options != nullptr ? ReadStruct(options, "options") : kiln_context_options{};
}

kiln_context* NewHandle(kiln_context made) {
  RequireKnown(ContextOf(&made).variant());
  return new kiln_context(std::move(made));
}

kiln_context* NewContext(const Provider& provider, const kiln_context_options* options,
                         std::optional<ClientQueue> queue) {
  const auto context = std::make_shared<Context>(provider, OptionsOf(options), std::move(queue));
  return NewHandle({std::make_shared<Lineup>(Lineup::Contexts{context})});
}

}  // namespace

kiln_status kiln_context_create(uint32_t provider, const kiln_context_options* options,
                                kiln_context** context) {
  return Guard([&] {
    kiln_context*& created = ClearedOutput(context, "context");
    created = NewContext(FindProvider(provider), options, std::nullopt);
  });
}

kiln_status kiln_context_create_by_name(const char* names, const kiln_context_options* options,
                                        kiln_context** context) {
  return Guard([&] {
    kiln_context*& created = ClearedOutput(context, "context");
    created = NewHandle(NewLineup(names != nullptr ? names : "", OptionsOf(options)));
  });
}

kiln_status kiln_context_create_on_host(kiln_threads_callback threads, void* user_data,
                                        const kiln_context_options* options,
                                        kiln_context** context) {
  return Guard([&] {
    kiln_context*& created = ClearedOutput(context, "context");
    created = NewContext(TheHost(), options, std::nullopt);
    ContextOf(created).BorrowThreads({.run = threads, .user_data = user_data});
  });
}

kiln_status kiln_context_create_on_queue(_cl_command_queue* queue,
                                         const kiln_context_options* options,
                                         kiln_context** context) {
  return Guard([&] {
    kiln_context*& created = ClearedOutput(context, "context");
    const ClientQueue adopted = AdoptQueue(queue);
    created = NewContext(FindProvider(adopted.provider), options, adopted);
  });
}

kiln_status kiln_context_create_on_stream(CUstream_st* stream, const kiln_context_options* options,
                                          kiln_context** context) {
  return Guard([&] {
    kiln_context*& created = ClearedOutput(context, "context");
    const ClientQueue adopted = AdoptStream(stream);
    created = NewContext(FindProvider(adopted.provider), options, adopted);
  });
}

kiln_status kiln_self_test(kiln_context* context) {
  return Guard([&] {
    Context& tested = ContextOf(context);
    for (const Family* family : kFamilies) TestThoroughly(tested, *family);
  });
}
