#include "runtime/shaped.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <vector>

#include "core/os/system.hpp"
#include "runtime/context.hpp"
#include "runtime/fallback.hpp"

namespace kiln {
namespace {

struct ChosenVariants {
  explicit ChosenVariants(const Context& /*context*/) {}
  std::map<const ShapedFamily*, Variant> of;
  bool device_was_wrong = false;
};

// A check uses the C API, but a client's last error must stay until a call of its own fails.
class KeptLastError {
 public:
  KeptLastError() { kept_.swap(ThreadText()); }
  KeptLastError(const KeptLastError&) = delete;
  KeptLastError& operator=(const KeptLastError&) = delete;
  ~KeptLastError() { kept_.swap(ThreadText()); }

 private:
  std::string kept_;
};

uint32_t GroupSize(const Provider& provider, const Variant& variant) {
  if (variant.shape == "cpu") return 1;
  return static_cast<uint32_t>(std::bit_floor(std::min<uint64_t>(256, provider.max_group_size)));
}

// In order of preference. A shape that the user forced never gives way to the other.
std::vector<Variant> Candidates(const Context& context) {
  const bool prefers_gpu = context.target() == Target::kGpu;
  std::vector<std::string> shapes{prefers_gpu ? "gpu" : "cpu"};
  if (context.variant().shape != shapes.front()) shapes.emplace_back(prefers_gpu ? "cpu" : "gpu");
  std::vector<Variant> candidates;
  for (const std::string& shape : shapes) {
    if (context.variant().form == Form::kHinted) candidates.push_back({shape, Form::kHinted});
    candidates.push_back({shape, Form::kPlain});
  }
  return candidates;
}

// A wrongly compiled program is wrong every time, and a faulty device often is not.
void CheckWithSecondTry(Context& context, const ShapedFamily& family, const Variant& variant) {
  try {
    CheckVariant(context, family, variant);
  } catch (const Failure& failure) {
    if (failure.status() != KILN_ERROR_DEVICE) throw;
    CheckVariant(context, family, variant);
    context.State<ChosenVariants>().device_was_wrong = true;
    context.log()(KILN_LOG_WARNING, "{} failed a check for {} and then passed it; it may be faulty",
                  context.title(), family.name);
  }
}

Variant ChooseVariant(Context& context, const ShapedFamily& family) {
  const std::vector<Variant> candidates = Candidates(context);
  FailedPrograms failed;
  for (size_t i = 0;; ++i) {
    try {
      CheckWithSecondTry(context, family, candidates[i]);
      return candidates[i];
    } catch (const Failure& failure) {
      if (!MayBeTheProgram(failure)) throw;
      failed.Add(failure);
      if (i + 1 == candidates.size()) throw failed.Summary();
      // A self-test's own message would blame the device.
      const std::string title = SpecOf(family, context.provider(), candidates[i]).title();
      const std::string reason =
          failure.status() == KILN_ERROR_DEVICE ? title + " fails its first check" : failure.what();
      context.log()(KILN_LOG_WARNING, "{}: {}; trying another kernel", context.title(), reason);
    }
  }
}

}  // namespace

ProgramSpec SpecOf(const ShapedFamily& family, const Provider& provider, const Variant& variant) {
  const std::string defines =
      fmt::format("-DGROUP={} {}", GroupSize(provider, variant), family.defines(provider));
  return {.family = family.name,
          .variant = variant,
          .source = variant.shape == "gpu" ? family.gpu_source : family.cpu_source,
          .options = BuildOptions(provider, variant.form, defines)};
}

void CheckVariant(Context& context, const ShapedFamily& family, const Variant& variant) {
  context.crash_guard().Run(SpecOf(family, context.provider(), variant), variant.Text(), [&] {
    const KeptLastError kept;
    kiln_context probe(Context::Beside{context});
    probe.State<ChosenVariants>().of[&family] = variant;
    family.self_test(probe, Depth::kBrief);
  });
}

void TestThoroughly(kiln_context& context, const ShapedFamily& family) {
  family.self_test(context, Depth::kThorough);
  bool was_wrong = false;
  context.queue().TakeTurn([&] { was_wrong = context.State<ChosenVariants>().device_was_wrong; });
  if (was_wrong) {
    Fail(KILN_ERROR_DEVICE, "{} fails the known answers now and then; do not use it",
         context.title());
  }
}

ShapedProgram LoadShape(Context& context, const ShapedFamily& family) {
  auto& chosen = context.State<ChosenVariants>().of;
  if (!chosen.contains(&family)) chosen.emplace(&family, ChooseVariant(context, family));
  const Variant& variant = chosen.at(&family);
  const ProgramSpec spec = SpecOf(family, context.provider(), variant);
  return {context.queue().Load(spec.source, spec.options), variant.shape == "gpu",
          GroupSize(context.provider(), variant)};
}

}  // namespace kiln
