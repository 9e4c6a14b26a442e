#include "runtime/program.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace kiln {
namespace {

constexpr std::string_view kPlainSuffix = "-plain";

// Vendors' shuffles work in OpenCL C 1.2, but the standard one needs a later language.
bool ShufflesNeedVersion3(const Provider& provider) {
  return provider.opencl_major >= 3 && provider.HasExtension("cl_khr_subgroup_shuffle") &&
         !provider.HasExtension("cl_intel_subgroups");
}

}  // namespace

Variant Variant::Parse(std::string_view text) {
  if (text == "plain") return {"", Form::kPlain};
  if (!text.ends_with(kPlainSuffix)) return {std::string(text), Form::kHinted};
  text.remove_suffix(kPlainSuffix.size());
  return {std::string(text), Form::kPlain};
}

std::string Variant::Text() const {
  if (form == Form::kHinted) return shape;
  return shape.empty() ? "plain" : shape + std::string(kPlainSuffix);
}

std::string ProgramSpec::title() const {
  return fmt::format("the {} program {}", family, variant.Text());
}

std::string BuildOptions(const Provider& provider, Form form, const std::string& defines,
                         Needs needs) {
  const bool hinted = form == Form::kHinted;
  const bool version_3 = hinted && needs == Needs::kShuffles && ShufflesNeedVersion3(provider);
  std::string options = version_3 ? "-cl-std=CL3.0" : "-cl-std=CL1.2";
  options += " -w";  // pocl prints its count of warnings to standard error.
  if (!hinted) options += " -DPLAIN";
  if (hinted && provider.has_native_vectors()) options += " -DNATIVE_VECTORS";
  // Apple's compiler refuses a spare space.
  return std::string(Trim(options + " " + defines));
}

}  // namespace kiln
