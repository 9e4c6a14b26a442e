// postcli's command line: Go's flag syntax, its printing modes and its confirmations.
#include <fmt/format.h>

#include <ctime>
#include <map>
#include <set>

#include "common/os/process.hpp"
#include "common/tool.hpp"
#include "compat/gpu_numbers.hpp"
#include "core/os/system.hpp"
#include "kiln/postdata.h"
#include "kiln_post/arguments.hpp"

namespace kiln::impl::tools {
namespace {

constexpr std::string_view kPostcliHelp = R"(Usage: kiln-post -FLAG [VALUE]...
These are postcli's flags. For Kiln's own commands, see kiln-post --help.

  -datadir DIR          The data directory; default ~/post/data
  -numUnits U           Units in all; on mainnet a unit is 64 GiB, and 4 are the least
  -commitmentAtxId HEX  The commitment ATX id
  -id HEX               The node id; default: that of identity.key, or a new one
  -provider ID          As -printProviders lists it; also gpu, all, cpu or host
  -labelsPerUnit L      Default 4294967296
  -maxFileSize BYTES    Default 4294967296
  -scryptN N            Default 8192
  -fromFile K           First file
  -toFile K             Last file, included
  -fraction PERCENT     Labels that -verify recomputes; default 0.2
  -logLevel LEVEL       debug, info, warn or error
  -yes                  Ask no questions

Instead of initialising:
  -verify               Check a sample of the data
  -searchForNonce       Find the nonce among the stored labels
  -reset                Delete all of the data; needs -numUnits and -commitmentAtxId
  -printProviders       List the devices
  -printNumFiles        Print the number of files
  -printConfig          Print the settings
)";

class GoFlags {
 public:
  GoFlags(int argc, char** argv) {
    const std::set<std::string> switches{
        "yes",           "reset",       "genproof", "verify", "searchForNonce", "printProviders",
        "printNumFiles", "printConfig", "help",     "h"};
    const std::set<std::string> valued{
        "datadir", "provider", "numUnits", "commitmentAtxId", "labelsPerUnit", "maxFileSize",
        "scryptN", "id",       "fromFile", "toFile",          "fraction",      "logLevel"};
    for (int i = 1; i < argc; ++i) {
      const std::string word = argv[i];
      // Go would stop here in silence, and drop the flags that follow.
      if (!word.starts_with('-')) {
        Fail(KILN_ERROR_INVALID_ARGUMENT,
             "{} is not a flag; a command goes first, and a switch takes a value only with =",
             Quote(word));
      }
      const std::string flag = word.substr(word.starts_with("--") ? 2 : 1);
      const size_t equals = flag.find('=');
      const std::string name = flag.substr(0, equals);
      if (!switches.contains(name) && !valued.contains(name)) {
        Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is no flag of postcli; see -help", Quote(word));
      }
      if (equals != std::string::npos) {
        values_[name] = flag.substr(equals + 1);
      } else if (switches.contains(name)) {
        values_[name] = "true";
      } else if (++i < argc) {
        values_[name] = argv[i];
      } else {
        Fail(KILN_ERROR_INVALID_ARGUMENT, "-{} needs a value", name);
      }
      // An unset shell variable gives an empty value. Taken for an absent flag, it could widen a
      // -reset.
      if (values_[name].empty()) Fail(KILN_ERROR_INVALID_ARGUMENT, "-{} is empty", name);
    }
  }

  [[nodiscard]] bool Has(const std::string& name) const { return values_.contains(name); }

  [[nodiscard]] std::string Text(const std::string& name) const {
    return Has(name) ? values_.at(name) : "";
  }

  [[nodiscard]] bool IsOn(const std::string& name) const {
    const std::string value = Lower(Text(name));
    if (value == "true" || value == "t" || value == "1") return true;
    if (value.empty() || value == "false" || value == "f" || value == "0") return false;
    Fail(KILN_ERROR_INVALID_ARGUMENT, "-{} is {}; it must be true or false", name, Quote(value));
  }

  void Read(const std::string& name, auto& target, const auto& parse) const {
    if (Has(name)) target = parse("-" + name, Text(name));
  }

 private:
  std::map<std::string, std::string> values_;
};

Arguments Translate(const GoFlags& flags) {
  Arguments a;
  a.postcli = true;
  const std::string home = Environment("HOME");
  a.datadir = flags.Text("datadir");
  if (!flags.Has("datadir") && !home.empty()) a.datadir = home + "/post/data";
  a.providers = flags.Text("provider");
  flags.Read("id", a.id, ParseId);
  flags.Read("commitmentAtxId", a.commitment_atx_id, ParseId);
  flags.Read("numUnits", a.units, NumberFrom(1, 0xffffffff));
  flags.Read("labelsPerUnit", a.labels_per_unit, NumberFrom(1));
  flags.Read("maxFileSize", a.max_file_size, NumberFrom(1));
  flags.Read("scryptN", a.scrypt_n, ParseScryptN);
  flags.Read("fromFile", a.from_file, NumberFrom(0, kUnlimited - 1));
  flags.Read("toFile", a.to_file, NumberFrom(0, kUnlimited - 1));
  flags.Read("fraction", a.percent, ParseReal);

  const std::string level = Lower(flags.Text("logLevel"));
  const std::set<std::string> levels{"",      "debug",  "info",  "warn",
                                     "error", "dpanic", "panic", "fatal"};
  if (!levels.contains(level)) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "-logLevel is {}; it must be debug, info, warn, error, dpanic, panic or fatal",
         Quote(level));
  }
  if (level == "debug") SetUnlessSet("KILN_LOG", "debug");
  if (!level.empty() && level != "debug" && level != "info") a.progress = ProgressStyle::kNone;
  return a;
}

compat::GpuNumbers PostcliGpus() {
  return compat::GpuNumbers([](const std::string& complaint) { Say("warning: " + complaint); });
}

// A number means what it does to postcli: a GPU, or the CPU. Only initialising needs the GPU.
std::string KilnsNameFor(const std::string& provider, Command command) {
  if (provider.empty() || provider[0] < '0' || provider[0] > '9') return provider;
  const auto number = static_cast<uint32_t>(ParseNumber("-provider", provider, 0, UINT32_MAX));
  if (number == compat::kCpuNumber) return "cpu";
  try {
    return std::to_string(PostcliGpus().ProviderOf(number));
  } catch (const Failure&) {
    if (command == Command::kInit) throw;
    return "cpu";
  }
}

// Prints in the layout of Go's spew, which scripts parse.
void PrintProviders() {
  std::vector<std::string> entries;
  const auto add = [&](uint32_t id, const char* type, const char* name) {
    const std::string model = fmt::format("[{}] {}", type, Printable(name));
    entries.push_back(
        fmt::format(" (postrs.Provider) {{\n  ID: (uint32) {},\n  Model: (string) (len={}) {:?},\n"
                    "  DeviceType: (postrs.DeviceClass) {}\n }}",
                    id, model.size(), model, type));
  };
  const compat::GpuNumbers gpus = PostcliGpus();
  for (const auto& [number, gpu] : gpus.usable()) add(number, "GPU", gpu.name);
  add(compat::kCpuNumber, "CPU", Providers().at(SelectProviders("cpu").front()).name);
  fmt::print("([]postrs.Provider) (len={0} cap={0}) {{\n", entries.size());
  for (const std::string& entry : entries) {
    fmt::print("{}{}\n", entry, &entry != &entries.back() ? "," : "");
  }
  fmt::print("}}\n");
}

void PrintFileCount(const Arguments& a) {
  auto options = Sized<kiln_postdata_options>();
  options.units = a.units;
  options.labels_per_unit = a.labels_per_unit;
  options.max_file_size = a.max_file_size;
  uint64_t files = 0;
  Check(kiln_postdata_count_files(&options, &files));
  std::array<char, 32> stamp{};
  const std::time_t now = std::time(nullptr);
  std::strftime(stamp.data(), stamp.size(), "%Y/%m/%d %H:%M:%S", std::localtime(&now));
  fmt::print(stderr, "{} {}\n", stamp.data(), files);
}

uint64_t Or(uint64_t given, uint64_t fallback) { return given != 0 ? given : fallback; }

void PrintConfig(const Arguments& a) {
  fmt::print(
      "DataDir: {}\nNumUnits: {}\nLabelsPerUnit: {}\nMaxFileSize: {}\nScrypt: N={} R=1 P=1\n"
      "ProviderID: {}\nFromFileIdx: {}\nToFileIdx: {}\n",
      Printable(a.datadir), a.units, Or(a.labels_per_unit, KILN_POSTDATA_MAINNET_LABELS_PER_UNIT),
      Or(a.max_file_size, KILN_POSTDATA_DEFAULT_MAX_FILE_SIZE),
      Or(a.scrypt_n, KILN_POSTDATA_MAINNET_N),
      a.providers.empty() ? "default" : Printable(a.providers), a.from_file,
      a.to_file ? std::to_string(*a.to_file) : "last");
}

void ConfirmOddities(const Arguments& a) {
  auto stored = Sized<kiln_postdata_state>();
  if (kiln_postdata_inspect(a.datadir.c_str(), &stored, nullptr, nullptr) == KILN_OK &&
      stored.has_metadata != 0 && a.units > stored.units) {
    Confirm(fmt::format("-numUnits is {}, and the data has {}", a.units, stored.units), "-yes");
  }
  if (a.units != 0 &&
      (a.units < KILN_POSTDATA_MAINNET_MIN_UNITS || a.units > KILN_POSTDATA_MAINNET_MAX_UNITS)) {
    Confirm(fmt::format("-numUnits is {}, which mainnet does not allow", a.units), "-yes");
  }
  if (a.labels_per_unit != 0 && a.labels_per_unit != KILN_POSTDATA_MAINNET_LABELS_PER_UNIT) {
    Confirm(fmt::format("-labelsPerUnit is {}, unlike mainnet's", a.labels_per_unit), "-yes");
  }
  if (a.scrypt_n != 0 && a.scrypt_n != KILN_POSTDATA_MAINNET_N) {
    Confirm(fmt::format("-scryptN is {}, unlike mainnet's", a.scrypt_n), "-yes");
  }
}

Command ChooseCommand(const GoFlags& flags, const Arguments& a) {
  if (flags.IsOn("verify")) return Command::kVerify;
  if (flags.IsOn("searchForNonce")) return Command::kRecoverNonce;
  if (flags.IsOn("reset")) {
    if (a.units == 0 || !a.commitment_atx_id) {
      Fail(KILN_ERROR_INVALID_ARGUMENT,
           "-reset deletes the data, and needs -numUnits and -commitmentAtxId");
    }
    return Command::kReset;
  }
  if (flags.IsOn("genproof")) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "-genproof: proving is out of Kiln's scope. Run without it, then prove with postcli");
  }
  return Command::kInit;
}

}  // namespace

std::optional<Arguments> ParsePostcliArguments(int argc, char** argv) {
  const GoFlags flags(argc, argv);
  Arguments a = Translate(flags);
  if (flags.IsOn("help") || flags.IsOn("h")) {
    fmt::print("{}", kPostcliHelp);
  } else if (flags.IsOn("printProviders")) {
    PrintProviders();
  } else if (flags.IsOn("printNumFiles")) {
    PrintFileCount(a);
  } else if (flags.IsOn("printConfig")) {
    PrintConfig(a);
  } else {
    a.command = ChooseCommand(flags, a);
    a.providers = KilnsNameFor(a.providers, a.command);
    if (a.command == Command::kVerify || a.command == Command::kRecoverNonce) {
      // Verifying and searching take everything but N from the metadata.
      a.units = a.labels_per_unit = a.max_file_size = 0;
    } else if (!flags.IsOn("yes")) {
      ConfirmOddities(a);
    }
    return a;
  }
  return std::nullopt;
}

}  // namespace kiln::impl::tools
