// kiln-trial PROVIDER DEVICE CACHE FAMILY RECIPE
//
// The library runs this to learn whether a program's first check kills the process. It is not for
// users; see runtime/crash_guard.hpp.
#include <cstdlib>

#include "core/abi.hpp"
#include "core/os/helper.hpp"
#include "families.hpp"
#include "post/checked_engine.hpp"
#include "post/kernels.hpp"
#include "runtime/trial.hpp"

namespace kiln {
namespace {

void RepeatFirstCheck(Context& context, const std::string& family, const std::string& recipe) {
  if (family == post::kFamilyName) {
    const std::optional<post::Plan> plan = post::Plan::Parse(recipe);
    if (!plan) Fail(KILN_ERROR_INVALID_ARGUMENT, "not a plan");
    const post::CheckedEngine engine(context, *plan, Control());
    return;
  }
  const auto shaped = std::ranges::find(ShapedFamilies(), family, &ShapedFamily::name);
  if (shaped == ShapedFamilies().end()) Fail(KILN_ERROR_INVALID_ARGUMENT, "not a family");
  CheckVariant(context, **shaped, Variant::Parse(recipe));
}

int ExitStatusFor(kiln_status status) {
  if (status == KILN_ERROR_INVALID_ARGUMENT) return kTrialNotRun;
  if (status == KILN_ERROR_OUT_OF_MEMORY) return kTrialOutOfMemory;
  return status == KILN_OK ? kTrialPassed : kTrialFailed;
}

int RunAsTrial(const std::vector<std::string>& words) {
  std::unique_ptr<Context> context;
  Guard([&] {
    auto options = Sized<kiln_context_options>();
    options.cache_dir = words[2].c_str();
    options.variant = "";
    context = std::make_unique<Context>(static_cast<uint32_t>(std::stoul(words[0])), options);
  });
  if (!context || TrialDeviceName(context->cache()) != words[1]) return kTrialNotRun;
  context->crash_guard().BecomeTrial();
  const kiln_status status = Guard([&] { RepeatFirstCheck(*context, words[3], words[4]); });
  // Without tearing down, since a crash there would say nothing about the compiler.
  std::_Exit(ExitStatusFor(status));
}

}  // namespace
}  // namespace kiln

int main(int argc, char** argv) {
  kiln::BecomeHelper(2 * kiln::kSecondsForTrial);
  return argc == 6 ? kiln::RunAsTrial({argv + 1, argv + argc}) : kiln::kTrialNotRun;
}
