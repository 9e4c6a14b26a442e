#include "runtime/programs/family.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>

#include "runtime/programs/choice.hpp"
#include "runtime/programs/starter.hpp"

namespace kiln::impl {
namespace {

uint32_t GroupSize(const Provider& provider, const Variant& variant, uint64_t group_limit) {
  constexpr uint64_t kUsual = 256;  // cl/common/dialect.cuh has the same.
  if (variant.shape == "cpu") return 1;
  if (variant.shape == "cuda") return kUsual;
  return static_cast<uint32_t>(
      std::bit_floor(std::min({kUsual, provider.max_group_size, group_limit})));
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

// A context's program for each family that it has used.
class Programs {
 public:
  explicit Programs(Context& context) : context_(context), starter_(context.crash_guard()) {}

  // Returns null if the family has not been prepared.
  const LoadedProgram* Find(const Family& family) {
    const std::scoped_lock lock(mutex_);
    const auto found = loaded_.find(&family);
    return found != loaded_.end() ? &found->second : nullptr;
  }

  void Prepare(const Family& family, const Control& control) {
    if (Find(family) != nullptr) return;
    starter_.Run(control, [this, &family](const Control& of_job) {
      const std::unique_lock lock = context_.queue().Lock(of_job);
      if (Find(family) == nullptr) Choose(family, of_job);
    });
  }

 private:
  void Choose(const Family& family, const Control& control) {
    const auto check = [&](const Choice& choice) {
      control.ThrowIfCancelled();
      Check(family, choice);
    };
    try {
      Load(family, ChooseProgram(context_, family.name, OrderOfShapes(context_), check));
    } catch (const Failure& failure) {
      context_.health().Count(failure);
      throw;
    }
  }

  // The check runs on a probe, whose own queue does not wait for the client's work.
  void Check(const Family& family, const Choice& choice) {
    const ProgramSpec spec =
        SpecOf(family, context_.provider(), choice.variant, choice.group_limit);
    context_.crash_guard().Run(spec, [&] {
      const auto probe = std::make_shared<Context>(Context::Probe{context_});
      if (context_.api() == Api::kOpenCl) RequireWholeLoops(probe->queue());
      const LoadedProgram& loaded = probe->State<Programs>().Load(family, choice);
      if (loaded.group_size > 1) {
        for (const auto& [kernel, limit] : loaded.program.GroupLimits()) {
          if (limit < loaded.group_size) throw GroupTooLarge(limit);
        }
      }
      RunBothRounds(*probe, family, TestRound::Depth::kBrief);
    });
  }

  const LoadedProgram& Load(const Family& family, const Choice& choice) {
    const Provider& provider = context_.provider();
    const auto& [variant, rank, group_limit] = choice;
    const LoadedProgram loaded{
        .program = context_.queue().Load(SpecOf(family, provider, variant, group_limit)),
        .is_gpu = variant.shape != "cpu",
        .group_size = GroupSize(provider, variant, group_limit),
        .takes_addresses = TakesAddresses(provider, variant)};
    const std::scoped_lock lock(mutex_);
    return loaded_.emplace(&family, loaded).first->second;
  }

  Context& context_;
  std::mutex mutex_;
  std::map<const Family*, LoadedProgram> loaded_;
  Starter starter_;  // It comes last, so that its job ends before the rest is destroyed.
};

}  // namespace

void PrepareProgram(Context& context, const Family& family, const Control& control) {
  context.RequireUsable();
  context.health().RequireInService();
  if (!context.queues_on_host()) context.State<Programs>().Prepare(family, control);
}

const LoadedProgram& ProgramOf(Context& context, const Family& family) {
  const LoadedProgram* const loaded = context.State<Programs>().Find(family);
  if (loaded == nullptr) Fail(KILN_ERROR_INTERNAL, "{} has not been prepared", family.name);
  return *loaded;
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
      fmt::format("-DGROUP={}{}{} {}", GroupSize(provider, variant, group_limit),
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
