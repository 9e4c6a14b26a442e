#include "runtime/programs/family.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "runtime/context.hpp"
#include "runtime/programs/fallback.hpp"
#include "runtime/programs/long_loop.hpp"

namespace kiln::impl {
namespace {

struct Choice {
  Variant variant;
  uint64_t group_limit = UINT64_MAX;
};

struct Choices {
  explicit Choices(const Context& /*context*/) {}
  std::map<const Family*, Choice> of;
};

uint32_t GroupSize(const Provider& provider, const Choice& choice) {
  constexpr uint64_t kUsual = 256;  // cl/common/dialect.cuh has the same.
  if (choice.variant.shape == "cpu") return 1;
  if (choice.variant.shape == "cuda") return kUsual;
  return static_cast<uint32_t>(
      std::bit_floor(std::min({kUsual, provider.max_group_size, choice.group_limit})));
}

// OpenCL C 1.2 leaves open what a number means as a pointer, so the plain form does without.
bool TakesAddresses(const Provider& provider, const Variant& variant) {
  if (variant.shape == "cuda") return true;
  return variant.form == Form::kHinted && (provider.type == KILN_TYPE_CPU || provider.has_svm);
}

// A shape that the user forced never gives way to the other.
std::vector<Variant> OrderOfShapes(const Context& context) {
  if (context.api() == Api::kCuda) return {{.shape = "cuda"}};
  const auto& [forced, form] = context.variant();
  const bool is_forced = forced == "cpu" || forced == "gpu";
  const bool prefers_gpu = is_forced ? forced == "gpu" : context.provider().type != KILN_TYPE_CPU;
  std::vector<Variant> order;
  AppendForms(order, prefers_gpu ? "gpu" : "cpu", form);
  if (!is_forced) AppendForms(order, prefers_gpu ? "cpu" : "gpu", form);
  return order;
}

void RunBothRounds(Context& context, const Family& family, TestRound::Depth depth) {
  const uint64_t faults_before = context.health().faults_ever();
  for (const uint32_t number : {0U, 1U}) family.self_test(context, {depth, number});
  // Work goes on after a fault that a second try mends, but a test must show it.
  if (context.health().faults_ever() != faults_before) {
    Fail(KILN_ERROR_DEVICE, "{} fails the known answers for {} now and then; do not use it",
         context.title(), family.name);
  }
}

// A kernel that needs many registers may allow a smaller work-group than its device does.
Choice FitGroups(Context& context, const Family& family, const Variant& variant) {
  Choice choice{.variant = variant};
  while (GroupSize(context.provider(), choice) > 1) {
    const ProgramSpec spec = SpecOf(family, context.provider(), variant, choice.group_limit);
    const uint32_t tried = GroupSize(context.provider(), choice);
    for (const auto& [kernel, limit] : context.queue().Load(spec).GroupLimits()) {
      choice.group_limit = std::clamp<uint64_t>(limit, 1, choice.group_limit);
    }
    if (choice.group_limit >= tried) break;
  }
  return choice;
}

// On a queue of its own, so that it does not wait for the client's work.
Choice CheckVariant(Context& context, const Family& family, const Variant& variant) {
  Choice choice;
  context.crash_guard().Run(SpecOf(family, context.provider(), variant), [&] {
    const auto probe = std::make_shared<Context>(Context::Probe{context});
    if (context.api() == Api::kOpenCl) RequireWholeLoops(probe->queue());
    choice = FitGroups(context, family, variant);
    probe->State<Choices>().of[&family] = choice;
    RunBothRounds(*probe, family, TestRound::Depth::kBrief);
  });
  return choice;
}

std::string WhyPassedOver(const std::string& program, const Failure& failure) {
  // A self-test's own message would blame the device.
  if (failure.status() == KILN_ERROR_DEVICE) return program + " fails its first check";
  if (failure.status() == KILN_ERROR_BUILD) return program + " does not build: " + failure.what();
  return failure.what();
}

Choice Choose(Context& context, const Family& family) {
  Fallback fallback(OrderOfShapes(context));
  while (true) {
    const std::string title = SpecOf(family, context.provider(), fallback.current()).title();
    try {
      Choice choice = CheckVariant(context, family, fallback.current());
      if (fallback.BlamesDevice()) {
        const std::string reason = fmt::format("it failed a check of {} and then passed it", title);
        context.health().CountFault(reason);
        context.log()(KILN_LOG_WARNING, "{}: {}; it may be faulty", context.title(), reason);
      }
      return choice;
    } catch (const Failure& failure) {
      if (!MayBeTheProgram(failure)) throw;
      if (fallback.GrantsSecondTry(failure)) continue;
      if (!fallback.Advance(failure)) throw fallback.Summary();
      context.log()(KILN_LOG_WARNING, "{}: {}; trying another kernel", context.title(),
                    WhyPassedOver(title, failure));
    }
  }
}

}  // namespace

LoadedProgram LoadProgram(Context& context, const Family& family) {
  auto& chosen = context.State<Choices>().of;
  if (!chosen.contains(&family)) chosen.emplace(&family, Choose(context, family));
  const Choice& choice = chosen.at(&family);
  const Provider& provider = context.provider();
  const ProgramSpec spec = SpecOf(family, provider, choice.variant, choice.group_limit);
  return {.program = context.queue().Load(spec),
          .is_gpu = choice.variant.shape != "cpu",
          .group_size = GroupSize(provider, choice),
          .takes_addresses = TakesAddresses(provider, choice.variant)};
}

void TestThoroughly(Context& context, const Family& family) {
  RunBothRounds(context, family, TestRound::Depth::kThorough);
}

ProgramSpec SpecOf(const Family& family, const Provider& provider, const Variant& variant,
                   uint64_t group_limit) {
  if (variant.shape == "cuda") {
    return {.family = family.name, .variant = variant, .source = *family.cuda_image, .options = ""};
  }
  const std::string defines =
      fmt::format("-DGROUP={}{}{} {}", GroupSize(provider, {variant, group_limit}),
                  TakesAddresses(provider, variant) ? " -DADDRESSES" : "",
                  provider.type == KILN_TYPE_CPU ? " -DGATED" : "",
                  family.options != nullptr ? family.options(provider) : "");
  return {.family = family.name,
          .variant = variant,
          .source = variant.shape == "gpu" ? *family.gpu_source : *family.cpu_source,
          .options = BuildOptions(provider, variant.form, defines),
          .starts_often = family.starts_often};
}

}  // namespace kiln::impl
