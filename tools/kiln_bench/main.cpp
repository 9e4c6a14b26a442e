// kiln-bench: every timing that Kiln reports.
#include <numeric>

#include "common/command_line.hpp"
#include "common/tool.hpp"
#include "kiln_bench/peer.hpp"
#include "kiln_bench/report.hpp"
#include "kiln_bench/table.hpp"

using namespace kiln;
using namespace kiln::impl;
using namespace kiln::impl::tools;

namespace {

struct BenchArguments {
  BenchSettings settings;
  std::string providers;
  std::vector<std::string> ns;
  std::optional<uint64_t> rounds;
  std::optional<double> seconds;
  bool as_json = false;
  std::string output = "kiln-report.json";
};

CommandLine AddCommand(CommandLine& line, BenchArguments& a, const std::string& name,
                       const char* help) {
  CommandLine command = line.AddCommand(name, help);
  command.Add("--provider", "IDS", a.providers, "Ids such as 0,2");
  if (name == "report") {
    command.Add("-o,--output", "FILE", a.output, "Default: kiln-report.json");
  } else {
    command.AddFlag("--json", a.as_json, "As JSON");
  }
  if (name == "tune") return command;
  if (name != "report" && name != "postdata" && name != "transfers") {
    command.AddFlag("--extended", a.settings.extended, "Add the further rows that a report has");
  }
  command.Add("--rounds", "R", a.rounds, NumberFrom(1, 1000), "Turns for each contender");
  command.Add("--seconds", "S", a.seconds, ParseReal, "Length of a turn");
  return command;
}

CommandLine AddLabelCommand(CommandLine& line, BenchArguments& a, const std::string& name,
                            const char* help) {
  CommandLine command = AddCommand(line, a, name, help);
  command.Add("--scrypt-n", "N", a.ns, "One or more values of N").SplitAtCommas();
  command.Add("--memory-limit", "BYTES", a.settings.memory_limit, ParseBytes, "Most scratch");
  if (name == "tune") return command;
  command.Add("--against", "LIB", a.settings.peers,
              "Also time a library that exports scryptPositions");
  if (name == "post") return command;
  command.Add("--directory", "DIR", a.settings.directory, "Where to write");
  return command;
}

uint64_t ParseSize(std::string_view name, std::string_view text) {
  return ParseNumber(name, std::to_string(ParseBytes(name, text)), 1, uint64_t{1} << 40);
}

void AddCommands(CommandLine& line, BenchArguments& a) {
  const auto add_size = [&](CommandLine command, const char* help) {
    command.Add("--size", "COUNT", a.settings.size, ParseSize, help);
  };
  AddLabelCommand(line, a, "post", "Labels a second on each provider")
      .Add("--size", "COUNT", a.settings.call_labels, NumberFrom(1, 1 << 24),
           "Labels in each call; default: a whole turn's");
  AddLabelCommand(line, a, "postdata", "init and verify beside labels alone");
  AddLabelCommand(line, a, "tune", "Find and cache the fastest plan for labels");
  add_size(AddCommand(line, a, "optim", "Clipping and an AdamW step, beside plain streaming"),
           "Parameters, in place of the usual models");
  CommandLine scan =
      AddCommand(line, a, "scan", "Regexes over files, beside Hyperscan if it is installed");
  scan.Add("--rules", "FILE", a.settings.rules, "As for kiln-scan; default: generated");
  scan.Add("paths", "PATH", a.settings.paths, "Files and folders; default: generated text");
  add_size(scan, "Most bytes of text; default 64 MiB");
  add_size(AddCommand(line, a, "trace", "SP1's traces, beside a plain copy and SP1's design"),
           "Rows, in place of the usual heights");
  add_size(AddCommand(line, a, "commit", "SP1's commitments and their openings"),
           "Cells; default 2^25 on a card and 2^23 on a processor");
  add_size(AddCommand(line, a, "transfers", "Writes and reads, beside the driver's own copies"),
           "Bytes; default 256 MiB");
  add_size(AddLabelCommand(line, a, "report", "Self-tests, tuning and all benchmarks, in one file"),
           "Parameters, rows, cells and bytes, in place of the usual sizes");
}

double UsualSeconds(const std::string& command) {
  if (command == "trace" || command == "transfers") return 0.2;
  return command == "postdata" ? 10 : 1;
}

int BenchMain(int argc, char** argv) {
  if (argc > 3 && std::string_view(argv[1]) == "peer") {
    RunPeer(ToPath(argv[2]), {argv + 3, argv + argc});
    return 0;
  }
  BenchArguments a;
  CommandLine line("kiln-bench", "Measures Kiln. Contenders take turns; each figure is a median.");
  AddCommands(line, a);
  if (!line.Parse(argc, argv)) return 0;

  const std::string command = line.given_command();
  const bool broad = command == "post" || command == "report";
  BenchSettings& settings = a.settings;
  if (command == "tune") CompareDrivers(a.providers, settings.memory_limit);
  settings.providers =
      SelectProviders(a.providers.empty() && command == "tune" ? "all" : a.providers);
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
  } else if (command == "commit") {
    Print(BenchCommit(settings), "cells", a.as_json);
  } else if (command == "transfers") {
    Print(BenchTransfers(settings), "bytes", a.as_json);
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
