#include "runtime/family.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "runtime/context.hpp"
#include "runtime/fallback.hpp"

namespace kiln {
namespace {

struct ChosenVariants {
  explicit ChosenVariants(const Context& /*context*/) {}
  std::map<const Family*, Variant> of;
};

uint32_t GroupSize(const Provider& provider, const Variant& variant) {
  if (variant.shape == "cpu") return 1;
  return static_cast<uint32_t>(std::bit_floor(std::min<uint64_t>(256, provider.max_group_size)));
}

// A shape that the user forced never gives way to the other.
std::vector<Variant> OrderOfShapes(const Context& context) {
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

// On a queue of its own, so that it does not wait for the client's work.
void CheckVariant(Context& context, const Family& family, const Variant& variant) {
  context.crash_guard().Run(SpecOf(family, context.provider(), variant), variant.Text(), [&] {
    const auto probe = std::make_shared<Context>(Context::Probe{context});
    probe->State<ChosenVariants>().of[&family] = variant;
    RunBothRounds(*probe, family, TestRound::Depth::kBrief);
  });
}

std::string WhyPassedOver(const std::string& program, const Failure& failure) {
  // A self-test's own message would blame the device.
  if (failure.status() == KILN_ERROR_DEVICE) return program + " fails its first check";
  if (failure.status() == KILN_ERROR_BUILD) return program + " does not build: " + failure.what();
  return failure.what();
}

Variant ChooseVariant(Context& context, const Family& family) {
  Fallback fallback(OrderOfShapes(context));
  while (true) {
    const std::string title = SpecOf(family, context.provider(), fallback.current()).title();
    try {
      CheckVariant(context, family, fallback.current());
      if (fallback.BlamesDevice()) {
        const std::string reason = fmt::format("it failed a check of {} and then passed it", title);
        context.health().CountFault(reason);
        context.log()(KILN_LOG_WARNING, "{}: {}; it may be faulty", context.title(), reason);
      }
      return fallback.current();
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
  auto& chosen = context.State<ChosenVariants>().of;
  if (!chosen.contains(&family)) chosen.emplace(&family, ChooseVariant(context, family));
  const Variant& variant = chosen.at(&family);
  const ProgramSpec spec = SpecOf(family, context.provider(), variant);
  return {.program = context.queue().Load(spec.source, spec.options),
          .is_gpu = variant.shape == "gpu",
          .group_size = GroupSize(context.provider(), variant)};
}

void TestThoroughly(Context& context, const Family& family) {
  RunBothRounds(context, family, TestRound::Depth::kThorough);
}

void RepeatFirstCheck(Context& context, const Family& family, const std::string& recipe) {
  if (family.first_check != nullptr) {
    family.first_check(context, recipe);
  } else {
    CheckVariant(context, family, Variant::Parse(recipe));
  }
}

ProgramSpec SpecOf(const Family& family, const Provider& provider, const Variant& variant) {
  const std::string defines =
      fmt::format("-DGROUP={} {}", GroupSize(provider, variant),
                  family.options != nullptr ? family.options(provider) : "");
  return {.family = family.name,
          .variant = variant,
          .source = variant.shape == "gpu" ? *family.gpu_source : *family.cpu_source,
          .options = BuildOptions(provider, variant.form, defines)};
}

}  // namespace kiln
