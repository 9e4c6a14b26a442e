#include "kiln_post/introduction.hpp"

#include "common/tool.hpp"

namespace kiln::impl::tools {
namespace {

std::string InGiB(uint64_t labels) {
  const uint64_t bytes = labels * KILN_POSTDATA_LABEL_BYTES;
  const std::string gib = fmt::format("{:.1f} GiB", static_cast<double>(bytes) / kGiB);
  return bytes >= kGiB ? gib : fmt::format("{} ({})", gib, ByteSize(bytes));
}

std::string DescribeFiles(const kiln_postdata_outline& outline) {
  if (outline.file_count == outline.total_files) {
    return fmt::format("{} file{}", outline.total_files, outline.total_files == 1 ? "" : "s");
  }
  return fmt::format("files {} to {} of {}", outline.first_file,
                     outline.first_file + outline.file_count - 1, outline.total_files);
}

std::string Activity(const Arguments& arguments) {
  if (arguments.command == Command::kInit) return "initialising";
  if (arguments.command == Command::kMerge) return "merging";
  if (arguments.command == Command::kVerify)
    return fmt::format("verifying {}% of", arguments.percent);
  return "looking for the nonce in";
}

void DescribeJob(const Arguments& arguments, const kiln_postdata_outline& outline,
                 Display& display) {
  const bool adds = arguments.command == Command::kInit || arguments.command == Command::kMerge;
  const std::string work = Activity(arguments);
  const std::string stored =
      adds && outline.stored_labels != 0
          ? fmt::format("; {} is there already",
                        ByteSize(outline.stored_labels * KILN_POSTDATA_LABEL_BYTES))
          : "";
  display.Notice(fmt::format("{} {} in {}, for {} unit{}, in {}{}", work, InGiB(outline.labels),
                             DescribeFiles(outline), outline.units, outline.units == 1 ? "" : "s",
                             Quote(arguments.datadir), stored));
  const auto hex = [](const uint8_t* id) { return Hex(std::span(id, sizeof(Id))); };
  display.Notice("node id: " + (outline.node_id != nullptr ? hex(outline.node_id) : "a new one"));
  display.Notice("commitment ATX id: " + hex(outline.commitment_atx_id));
}

// Returns a line for each reason why a device is absent, with its remedy. It leaves out the vendors
// that show no sign of being there.
std::string ExplainAbsences() {
  std::string lines;
  for (const kiln_unavailable_info& absent : UnavailableProviders()) {
    if (std::string_view(absent.reason).starts_with("no driver ")) continue;
    lines +=
        "\n  " + Printable(fmt::format("{}: {}; {}", absent.name, absent.reason, absent.remedy));
  }
  return lines;
}

std::string WhyNoGpu(const Arguments& arguments) {
  if (Gpus().empty()) {
    return "no driver reports one; kiln-info says what to install" + ExplainAbsences();
  }
  return fmt::format("the provider is {}; --provider gpu takes every GPU",
                     Quote(arguments.providers));
}

}  // namespace

void Introduce(const Arguments& arguments, std::span<const uint32_t> providers,
               const kiln_postdata_outline& outline, Display& display) {
  if (display.is_talkative()) DescribeJob(arguments, outline, display);
  const std::vector<kiln_provider_info> all = Providers();
  bool uses_gpu = false;
  for (const uint32_t id : providers) {
    const kiln_provider_info& provider = all.at(id);
    uses_gpu = uses_gpu || provider.type == KILN_TYPE_GPU;
    if (!display.is_talkative()) continue;
    display.Notice(fmt::format("using provider {}: {} ({} {})", id, Printable(provider.name),
                               ApiName(provider), TypeName(provider)));
  }
  const bool needs_gpu = arguments.command == Command::kInit ||
                         (arguments.command == Command::kVerify && display.is_talkative());
  if (needs_gpu && !uses_gpu)
    display.Notice("warning: no GPU is used, since " + WhyNoGpu(arguments));
}

}  // namespace kiln::impl::tools
