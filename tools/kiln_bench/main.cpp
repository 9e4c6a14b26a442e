// kiln-bench: every timing that Kiln reports.
#include "common/command_line.hpp"
#include "kiln_bench/peer.hpp"
#include "kiln_bench/report.hpp"
#include "kiln_bench/table.hpp"

using namespace kiln;
using namespace kiln::tools;

namespace {

void TuneAll(const BenchSettings& settings, bool as_json) {
  Json plans = Json::array();
  for (const uint32_t id : settings.providers) {
    for (const uint64_t n : settings.ns) {
      plans.push_back(Tune(id, n, settings.memory_limit));
      if (as_json) continue;
      fmt::print("provider {}, N={}: {}\n", id, n, plans.back().at("plan").get<std::string>());
    }
  }
  if (as_json) fmt::print("{}\n", Dump({{"version", kiln_version()}, {"plans", plans}}));
}

struct BenchArguments {
  BenchSettings settings;
  std::string providers;
  std::vector<std::string> ns;
  std::optional<uint64_t> rounds;
  std::optional<double> seconds;
  bool as_json = false;
  std::string output = "kiln-report.json";
};

CLI::App& AddCommand(CLI::App& app, BenchArguments& a, const std::string& name, const char* help) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_option("--provider", a.providers, "Ids such as 0,2")->type_name("IDS");
  if (name == "report") {
    command.add_option("-o,--output", a.output, "Default: kiln-report.json")->type_name("FILE");
  } else {
    command.add_flag("--json", a.as_json, "As JSON");
  }
  if (name == "tune") return command;
  if (name != "report" && name != "postdata") {
    command.add_flag("--extended", a.settings.extended, "Add the further rows that a report has");
  }
  AddOption(command, "--rounds", "R", a.rounds, NumberFrom(1, 1000), "Turns for each contender");
  AddOption(command, "--seconds", "S", a.seconds, ParseReal, "Length of a turn");
  return command;
}

CLI::App& AddLabelCommand(CLI::App& app, BenchArguments& a, const std::string& name,
                          const char* help) {
  CLI::App& command = AddCommand(app, a, name, help);
  command.add_option("--scrypt-n", a.ns, "One or more values of N")->type_name("N")->delimiter(',');
  AddOption(command, "--memory-limit", "BYTES", a.settings.memory_limit, ParseBytes,
            "Most scratch");
  if (name == "tune") return command;
  command
      .add_option("--against", a.settings.peers, "Also time a library that exports scryptPositions")
      ->type_name("LIB");
  if (name == "post") return command;
  command.add_option("--directory", a.settings.directory, "Where to write")->type_name("DIR");
  return command;
}

uint64_t ParseSize(std::string_view name, std::string_view text) {
  return ParseNumber(name, std::to_string(ParseBytes(name, text)), 1, uint64_t{1} << 40);
}

void AddCommands(CLI::App& app, BenchArguments& a) {
  const auto add_size = [&](CLI::App& command, const char* help) {
    AddOption(command, "--size", "COUNT", a.settings.size, ParseSize, help);
  };
  AddOption(AddLabelCommand(app, a, "post", "Labels a second on each provider"), "--size", "COUNT",
            a.settings.call_labels, NumberFrom(1, 1 << 24),
            "Labels in each call; default: a whole turn's");
  AddLabelCommand(app, a, "postdata", "init and verify beside labels alone");
  AddLabelCommand(app, a, "tune", "Find and cache the fastest plan for labels");
  add_size(AddCommand(app, a, "optim", "Clipping and an AdamW step, beside plain streaming"),
           "Parameters, in place of the usual models");
  CLI::App& scan =
      AddCommand(app, a, "scan", "Regexes over files, beside Hyperscan if it is installed");
  scan.add_option("--rules", a.settings.rules, "As for kiln-scan; default: generated")
      ->type_name("FILE");
  scan.add_option("paths", a.settings.paths, "Files and folders; default: generated text")
      ->type_name("PATH");
  add_size(scan, "Most bytes of text; default 64 MiB");
  add_size(AddCommand(app, a, "trace", "SP1's traces, beside a plain copy and SP1's design"),
           "Rows, in place of the usual heights");
  add_size(AddLabelCommand(app, a, "report", "Self-tests, tuning and all benchmarks, in one file"),
           "Parameters, rows and bytes, in place of the usual sizes");
}

double UsualSeconds(const std::string& command) {
  if (command == "trace") return 0.2;
  return command == "postdata" ? 10 : 1;
}

int BenchMain(int argc, char** argv) {
  if (argc > 3 && std::string_view(argv[1]) == "peer") {
    RunPeer(ToPath(argv[2]), {argv + 3, argv + argc});
    return 0;
  }
  BenchArguments a;
  CLI::App app("Measures Kiln. Contenders take turns; each figure is a median.", "kiln-bench");
  app.require_subcommand(1);
  AddCommands(app, a);
  if (!ParseCommandLine(app, argc, argv)) return 0;

  const std::string command = app.get_subcommands().front()->get_name();
  const bool broad = command == "post" || command == "report";
  BenchSettings& settings = a.settings;
  if (command == "tune") CompareDrivers(a.providers, settings.memory_limit);
  settings.providers =
      ParseProviders(a.providers.empty() && command == "tune" ? "all" : a.providers);
  if (a.providers.empty() && broad) {
    settings.providers.resize(kiln_provider_count());
    std::iota(settings.providers.begin(), settings.providers.end(), 0);
  }
  for (const std::string& n : a.ns) settings.ns.push_back(ParseScryptN("--scrypt-n", n));
  if (a.ns.empty())
    settings.ns = broad ? std::vector<uint64_t>{512, 8192} : std::vector<uint64_t>{8192};
  settings.schedule = {a.rounds.value_or(command == "report" ? 3 : 5),
                       a.seconds.value_or(UsualSeconds(command))};

  if (command == "report") return Report(settings, a.output);
  if (command == "tune") {
    TuneAll(settings, a.as_json);
  } else if (command == "scan") {
    Print(BenchScan(settings), "bytes", a.as_json);
  } else if (command == "trace") {
    Print(BenchTrace(settings), "rows", a.as_json);
  } else if (command == "optim") {
    Print(BenchOptim(settings), "parameters", a.as_json);
  } else {
    Print(command == "post" ? BenchLabels(settings) : BenchDirectories(settings), "labels",
          a.as_json);
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  return RunTool("kiln-bench", [&] { return BenchMain(argc, argv); });
}
