// kiln-trial PROVIDER DEVICE CACHE FAMILY RECIPE
//
// The library runs this to learn whether a program's first check kills the process. It is not for
// users; see runtime/crash_guard.hpp.
#include <cstdlib>

#include "core/abi.hpp"
#include "core/os/helper.hpp"
#include "families.hpp"
#include "runtime/context.hpp"
#include "runtime/trial.hpp"

namespace kiln {
namespace {

const Family& FamilyNamed(const std::string& name) {
  const auto family = std::ranges::find(Families(), name, &Family::name);
  if (family == Families().end()) Fail(KILN_ERROR_INVALID_ARGUMENT, "not a family");
  return **family;
}

int ExitStatusFor(kiln_status status) {
  if (status == KILN_ERROR_INVALID_ARGUMENT) return kTrialNotRun;
  if (status == KILN_ERROR_OUT_OF_MEMORY) return kTrialOutOfMemory;
  return status == KILN_OK ? kTrialPassed : kTrialFailed;
}

int RunAsTrial(const std::vector<std::string>& words) {
  std::shared_ptr<Context> context;
  Guard([&] {
    auto options = Sized<kiln_context_options>();
    options.cache_dir = words[2].c_str();
    options.variant = words[4] == "cuda" ? kCudaOnly.data() : "";
    context = std::make_shared<Context>(FindProvider(static_cast<uint32_t>(std::stoul(words[0]))),
                                        options);
  });
  if (!context || TrialDeviceName(context->cache()) != words[1]) return kTrialNotRun;
  context->crash_guard().BecomeTrial();
  const kiln_status status =
      Guard([&] { RepeatFirstCheck(*context, FamilyNamed(words[3]), words[4]); });
  // Without tearing down, since a crash there would say nothing about the compiler.
  std::_Exit(ExitStatusFor(status));
}

}  // namespace
}  // namespace kiln

int main(int argc, char** argv) {
  kiln::BecomeHelper(2 * kiln::kSecondsForTrial);
  return argc == 6 ? kiln::RunAsTrial({argv + 1, argv + argc}) : kiln::kTrialNotRun;
}
