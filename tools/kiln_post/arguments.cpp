#include "kiln_post/arguments.hpp"

#include <algorithm>
#include <iostream>
#include <map>
#include <numeric>

#include "common/command_line.hpp"
#include "common/tool.hpp"
#include "kiln/postdata.h"
#include "kiln_post/team.hpp"

namespace kiln::impl::tools {
namespace {

constexpr const char* kExamples =
    R"(A unit is the step in which space is committed: on mainnet 64 GiB, and 4 units are the least.

Examples:
  kiln-post init --datadir D --commitment-atx-id HEX --size 1TiB --provider gpu
  kiln-post init --datadir D        # continue after an interruption
  kiln-post status --datadir D
  kiln-post verify --datadir D --percent 1 --repair

Each command has its own --help, and -help lists postcli's flags.)";

ProgressStyle ParseProgress(std::string_view name, std::string_view text) {
  if (text == "auto") return ProgressStyle::kAuto;
  if (text == "bar") return ProgressStyle::kBar;
  if (text == "json") return ProgressStyle::kJson;
  if (text == "none") return ProgressStyle::kNone;
  Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is {}; it must be auto, bar, json or none", name,
       Quote(text));
}

const std::map<std::string, Command> kCommands{{"init", Command::kInit},
                                               {"verify", Command::kVerify},
                                               {"status", Command::kStatus},
                                               {"merge", Command::kMerge},
                                               {"find-nonce", Command::kRecoverNonce},
                                               {"reset", Command::kReset}};

CommandLine AddCommand(CommandLine& line, Arguments& a, const char* name, const char* help) {
  CommandLine added = line.AddCommand(name, help);
  added.Add("--datadir", "DIR", a.datadir, "The data directory").Required();
  return added;
}

void AddIds(CommandLine& line, Arguments& a, const char* about_node_id, const char* about_atx_id) {
  line.Add("--id", "HEX", a.id, ParseId, about_node_id);
  line.Add("--commitment-atx-id", "HEX", a.commitment_atx_id, ParseId, about_atx_id);
}

void AddLayout(CommandLine& line, Arguments& a, uint64_t& size) {
  const Option units = line.Add("--units", "U", a.units, NumberFrom(1, 0xffffffff),
                                "Units in all, of 64 GiB each on mainnet");
  line.Add("--size", "BYTES", size, ParseBytes, "The units as a size, such as 1TiB")
      .Excludes(units);
  line.Add("--labels-per-unit", "L", a.labels_per_unit, NumberFrom(1), "Default: 4294967296");
  line.Add("--max-file-size", "BYTES", a.max_file_size, ParseBytes, "Default: 4GiB");
}

void AddRange(CommandLine& line, Arguments& a) {
  line.Add("--from-file", "K", a.from_file, NumberFrom(0, kUnlimited - 1), "First file");
  line.Add("--to-file", "K", a.to_file, NumberFrom(0, kUnlimited - 1), "Last file, included");
}

void AddLinkTargets(CommandLine& line, Arguments& a) {
  line.AddFlag("--create-link-targets", a.create_link_targets,
               "Write where links to missing files point; check first that the drive is mounted");
}

void AddComputing(CommandLine& line, Arguments& a) {
  line.Add("--scrypt-n", "N", a.scrypt_n, ParseScryptN, "Default: the data's, or 8192");
  line.Add("--provider", "IDS", a.providers, "Ids such as 0,2, or all, gpu, cpu or host");
  line.Add("--memory-limit", "BYTES", a.memory_limit, ParseBytes, "Most scratch on each device");
  line.Add("--throttle", "PERCENT", a.throttle, NumberFrom(1, 100), "Share of the time to work");
  line.Add("--max-chunk", "LABELS", a.max_chunk, NumberFrom(1), "Most labels between writes");
  line.AddFlag("--twice", a.twice, "Compute every label twice, in different lanes");
  line.Add("--progress", "STYLE", a.progress, ParseProgress, "auto, bar, json or none");
}

uint64_t UnitsOfSize(uint64_t size, const Arguments& a) {
  auto stored = Sized<kiln_postdata_state>();
  // A failure means that the directory is new.
  kiln_postdata_inspect(a.datadir.c_str(), &stored, nullptr, nullptr);
  uint64_t labels = a.labels_per_unit != 0 ? a.labels_per_unit : stored.labels_per_unit;
  if (labels == 0) labels = KILN_POSTDATA_MAINNET_LABELS_PER_UNIT;
  const uint64_t unit = Product(labels, KILN_POSTDATA_LABEL_BYTES).value_or(kUnlimited);
  if (size % unit == 0) return size / unit;
  const std::string fewer = size > unit ? fmt::format("--units {} or ", size / unit) : "";
  Fail(KILN_ERROR_INVALID_ARGUMENT,
       "--size is {} bytes, which is no whole number of units of {}; the nearest: {}--units {}",
       size, ByteSize(unit), fewer, (size / unit) + 1);
}

// Returns Levenshtein's distance: the fewest characters to insert, delete or replace.
size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    const std::vector<size_t> above = row;
    ++row[0];
    for (size_t i = 0; i < to.size(); ++i) {
      row[i + 1] = std::min({row[i] + 1, above[i + 1] + 1, above[i] + (letter == to[i] ? 0 : 1)});
    }
  }
  return row.back();
}

void RequireKnownCommand(const std::vector<std::string>& names, const std::string& word) {
  if (word.starts_with('-') || std::ranges::count(names, word) != 0) return;
  const std::string typed = Lower(word.substr(0, 64));
  const std::string nearest = std::ranges::min(names, {}, [&](const std::string& name) {
    // This catches words such as "nonce" and "initialize", which overlap a command's name.
    const bool overlaps = name.find(typed) != std::string::npos || typed.starts_with(name);
    return overlaps ? 0 : EditDistance(typed, name);
  });
  Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is no command; did you mean '{}'? See --help", Quote(word),
       nearest);
}

}  // namespace

std::optional<Arguments> ParseArguments(int argc, char** argv) {
  Arguments a;
  CommandLine line("kiln-post",
                   "Creates and checks proof-of-space data. Also takes postcli's flags.");
  line.SetFooter(kExamples);
  uint64_t size = 0;

  CommandLine init = AddCommand(line, a, "init", "Create, continue or grow data");
  AddIds(init, a, "Node id; default: that of identity.key, or a new one",
         "The ATX that new data commits to; your node tells the highest");
  AddLayout(init, a, size);
  init.AddFlag("--shrink", a.shrink, "Allow fewer units, deleting the labels beyond them");
  AddRange(init, a);
  AddLinkTargets(init, a);
  AddComputing(init, a);

  CommandLine verify = AddCommand(line, a, "verify", "List every bad or missing file");
  verify.Add("--percent", "P", a.percent, ParseReal, "Labels to recompute; default: 0.2");
  verify.Add("--seed", "S", a.seed, NumberFrom(0), "Repeat an earlier sample");
  verify.AddFlag("--repair", a.repair, "Rewrite what is wrong");
  AddRange(verify, a);
  AddLinkTargets(verify, a);
  AddComputing(verify, a);

  CommandLine status = AddCommand(line, a, "status", "Show identity, progress and nonce");
  status.AddFlag("--json", a.json, "As JSON");

  CommandLine merge = AddCommand(line, a, "merge", "Gather parts into --datadir");
  merge.Add("parts", "TEXT", a.parts, "Directories made with --from-file or under MPI").Required();
  merge.AddFlag("--move", a.move, "Take the files out of the parts instead of copying them");
  AddLinkTargets(merge, a);
  AddComputing(merge, a);

  CommandLine nonce =
      AddCommand(line, a, "find-nonce", "Find the nonce among the stored labels, and record it");
  AddRange(nonce, a);
  AddComputing(nonce, a);

  CommandLine reset = AddCommand(line, a, "reset", "Delete the data, but not the key; asks first");
  AddIds(reset, a, "Refuse unless the data is this node's", "Refuse unless it has this ATX id");
  bool is_confirmed = false;
  reset.AddFlag("--yes", is_confirmed, "Do not ask");

  if (argc > 1) RequireKnownCommand(line.command_names(), argv[1]);
  if (!line.Parse(argc, argv)) return std::nullopt;
  a.command = kCommands.at(line.given_command());
  if (size != 0) a.units = UnitsOfSize(size, a);
  a.asks_first = a.command == Command::kReset && !is_confirmed;
  return a;
}

void Confirm(const std::string& concern, const char* flag) {
  if (IsTeamMember()) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{}; under MPI, confirm with {}", concern, flag);
  }
  fmt::print(stderr, "{}. Continue? (y/N) ", concern);
  std::string line;
  std::getline(std::cin, line);
  const std::string answer = Lower(Trim(line));
  if (answer != "y" && answer != "yes") {
    Fail(KILN_ERROR_CANCELLED, "not confirmed; {} skips the question", flag);
  }
}

Id ParseId(std::string_view name, const std::string& text) {
  try {
    return postdata::ParseId(text);
  } catch (const Failure& failure) {
    Fail(failure.status(), "{}: {}", name, failure.what());
  }
}

}  // namespace kiln::impl::tools
