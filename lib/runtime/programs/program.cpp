#include "runtime/programs/program.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace kiln::impl {
namespace {

constexpr std::string_view kPlainSuffix = "-plain";

// The device's list of extensions decides, because a compiler may define the macros of ones that it
// lacks. Intel's shuffle comes first, since it needs no later language.
const char* ShuffleOptions(const Provider& provider) {
  if (provider.HasExtension("cl_intel_subgroups")) return "-cl-std=CL1.2 -DSHUFFLE_INTEL";
  if (provider.opencl_major >= 3 && provider.HasExtension("cl_khr_subgroup_shuffle")) {
    return "-cl-std=CL3.0 -DSHUFFLE_KHR";
  }
  return "-cl-std=CL1.2";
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

std::string ProgramTitle(std::string_view family, const Variant& variant) {
  return fmt::format("the {} program {}", family, variant.Text());
}

std::string BuildOptions(const Provider& provider, Form form, const std::string& defines,
                         Needs needs) {
  const bool hinted = form == Form::kHinted;
  std::string options =
      hinted && needs == Needs::kShuffles ? ShuffleOptions(provider) : "-cl-std=CL1.2";
  options += " -w";  // pocl prints its count of warnings to standard error.
  if (!hinted) options += " -DPLAIN";
  if (hinted && provider.has_native_vectors()) options += " -DNATIVE_VECTORS";
  // Apple's compiler refuses a spare space.
  return std::string(Trim(options + " " + defines));
}

}  // namespace kiln::impl
