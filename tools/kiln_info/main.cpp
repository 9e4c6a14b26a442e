// kiln-info: what Kiln can compute on, and why anything is missing.
#include "common/command_line.hpp"
#include "common/json.hpp"

using namespace kiln;
using namespace kiln::impl;
using namespace kiln::impl::tools;

namespace {

Json Absences() {
  Json absences = Json::array();
  for (const kiln_unavailable_info& entry : UnavailableProviders()) {
    absences.push_back({{"name", entry.name}, {"reason", entry.reason}, {"remedy", entry.remedy}});
  }
  return absences;
}

void PrintLine(const kiln_provider_info& provider) {
  fmt::print("{:<3}{:<7}{:<6}{}{}\n", provider.id, ApiName(provider), TypeName(provider),
             Printable(provider.name), provider.is_default != 0 ? " (default)" : "");
}

void PrintField(const char* label, const std::string& value) {
  if (!value.empty()) fmt::print("   {:<18}{}\n", label, Printable(value, "\n\t"));
}

void PrintDetails(const kiln_provider_info& provider) {
  PrintField("Board", provider.board);
  PrintField("Vendor", provider.vendor);
  PrintField("Platform", provider.platform);
  PrintField("Driver", provider.driver);
  if (const uint32_t fastest = FastestDriver(provider.id); fastest != provider.id) {
    PrintField("Same device as", fmt::format("provider {}, whose driver is preferred", fastest));
  }
  PrintField("CUDA", provider.has_cuda != 0 ? "reaches this device" : "");
  PrintField("Compute units", std::to_string(provider.compute_units));
  PrintField("Memory", ByteSize(provider.memory_bytes));
  PrintField("Allocation limit", ByteSize(provider.max_allocation_bytes));
  PrintField("Exact floats", provider.has_exact_floats != 0 ? "yes" : "no; last bits may differ");
  PrintField("UUID", provider.uuid);
  PrintField("PCI address", provider.pci_address);
}

void PrintAbsences(const Json& absences) {
  if (!absences.empty()) fmt::print("\nUnavailable:\n");
  for (const Json& entry : absences) {
    const auto text = [&](const char* key) { return Printable(entry.at(key).get<std::string>()); };
    fmt::print("   {}: {}\n      Remedy: {}\n", text("name"), text("reason"), text("remedy"));
  }
}

int InfoMain(int argc, char** argv) {
  bool list = false;
  bool as_json = false;
  bool self_test = false;
  CommandLine line("kiln-info", "Shows the devices that Kiln can use, and why others are absent.");
  line.AddFlag("-l,--list", list, "One line for each provider");
  line.AddFlag("--json", as_json, "Everything, as JSON");
  line.AddFlag("--self-test", self_test,
               "Run known answers on every provider; exit 1 on a mismatch");
  if (!line.Parse(argc, argv)) return 0;

  const bool in_full = !as_json && !list && !self_test;
  bool passed = true;
  Json providers = Json::array();
  for (const kiln_provider_info& provider : Providers()) {
    Json& described = providers.emplace_back(ToJson(provider));
    if (!as_json) PrintLine(provider);
    if (in_full) PrintDetails(provider);
    if (!self_test) continue;
    std::fflush(stdout);
    passed = AddSelfTest(described) && passed;
    if (as_json) continue;
    PrintField("Self-test", described.at("self_test"));
    PrintField("Reason", described.value("self_test_error", ""));
  }
  if (in_full) PrintAbsences(Absences());
  if (as_json) {
    const Json all{
        {"version", kiln_version()}, {"providers", providers}, {"unavailable", Absences()}};
    fmt::print("{}\n", Dump(all));
  }
  return passed ? 0 : kExitFailure;
}

}  // namespace

int main(int argc, char** argv) {
  return RunTool("kiln-info", [&] { return InfoMain(argc, argv); });
}
