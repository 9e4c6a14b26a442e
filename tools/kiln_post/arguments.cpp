#include "kiln_post/arguments.hpp"

#include <iostream>
#include <numeric>

#include "common/command_line.hpp"
#include "kiln/postdata.h"
#include "kiln_post/team.hpp"

namespace kiln::tools {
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

CLI::App& AddCommand(CLI::App& app, Arguments& a, Command command, const char* name,
                     const char* help) {
  CLI::App& added = *app.add_subcommand(name, help);
  added.callback([&a, command] { a.command = command; });
  added.add_option("--datadir", a.datadir, "The data directory")->type_name("DIR")->required();
  return added;
}

void AddIds(CLI::App& app, Arguments& a, const char* about_node_id, const char* about_atx_id) {
  AddOption(app, "--id", "HEX", a.id, ParseId, about_node_id);
  AddOption(app, "--commitment-atx-id", "HEX", a.commitment_atx_id, ParseId, about_atx_id);
}

void AddLayout(CLI::App& app, Arguments& a, uint64_t& size) {
  CLI::Option* const units = AddOption(app, "--units", "U", a.units, NumberFrom(1, 0xffffffff),
                                       "Units in all, of 64 GiB each on mainnet");
  AddOption(app, "--size", "BYTES", size, ParseBytes, "The units as a size, such as 1TiB")
      ->excludes(units);
  AddOption(app, "--labels-per-unit", "L", a.labels_per_unit, NumberFrom(1), "Default: 4294967296");
  AddOption(app, "--max-file-size", "BYTES", a.max_file_size, ParseBytes, "Default: 4GiB");
}

void AddRange(CLI::App& app, Arguments& a) {
  AddOption(app, "--from-file", "K", a.from_file, NumberFrom(0, kUnlimited - 1), "First file");
  AddOption(app, "--to-file", "K", a.to_file, NumberFrom(0, kUnlimited - 1), "Last file, included");
}

void AddLinkTargets(CLI::App& app, Arguments& a) {
  app.add_flag("--create-link-targets", a.create_link_targets,
               "Write where links to missing files point; check first that the drive is mounted");
}

void AddComputing(CLI::App& app, Arguments& a) {
  AddOption(app, "--scrypt-n", "N", a.scrypt_n, ParseScryptN, "Default: the data's, or 8192");
  app.add_option("--provider", a.providers, "Ids such as 0,2, or all, gpu, cpu or host")
      ->type_name("IDS");
  AddOption(app, "--memory-limit", "BYTES", a.memory_limit, ParseBytes,
            "Most scratch on each device");
  AddOption(app, "--throttle", "PERCENT", a.throttle, NumberFrom(1, 100),
            "Share of the time to work");
  AddOption(app, "--max-chunk", "LABELS", a.max_chunk, NumberFrom(1), "Most labels between writes");
  app.add_flag("--twice", a.twice, "Compute every label twice, in different lanes");
  AddOption(app, "--progress", "STYLE", a.progress, ParseProgress, "auto, bar, json or none");
}

uint64_t UnitsOfSize(uint64_t size, const Arguments& a) {
  auto stored = Sized<kiln_postdata_state>();
  kiln_postdata_inspect(a.datadir.c_str(), &stored, nullptr, nullptr);  // It may be new.
  uint64_t labels = a.labels_per_unit != 0 ? a.labels_per_unit : stored.labels_per_unit;
  if (labels == 0) labels = KILN_POSTDATA_MAINNET_LABELS_PER_UNIT;
  const uint64_t unit = Product(labels, KILN_POSTDATA_LABEL_BYTES).value_or(kUnlimited);
  if (size % unit == 0) return size / unit;
  const std::string fewer = size > unit ? fmt::format("--units {} or ", size / unit) : "";
  Fail(KILN_ERROR_INVALID_ARGUMENT,
       "--size is {} bytes, which is no whole number of units of {}; the nearest: {}--units {}",
       size, ByteSize(unit), fewer, (size / unit) + 1);
}

// Levenshtein's: the fewest characters to insert, delete or replace.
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

void RequireKnownCommand(CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  if (word.starts_with('-') || std::ranges::count(names, word) != 0) return;
  const std::string typed = Lower(word.substr(0, 64));
  const std::string nearest = std::ranges::min(names, {}, [&](const std::string& name) {
    // As with "nonce" or "initialize".
    const bool overlaps = name.find(typed) != std::string::npos || typed.starts_with(name);
    return overlaps ? 0 : EditDistance(typed, name);
  });
  Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is no command; did you mean '{}'? See --help", Quote(word),
       nearest);
}

}  // namespace

std::optional<Arguments> ParseArguments(int argc, char** argv) {
  Arguments a;
  CLI::App app("Creates and checks proof-of-space data. Also takes postcli's flags.", "kiln-post");
  app.require_subcommand(1);
  app.footer(kExamples);
  uint64_t size = 0;

  CLI::App& init = AddCommand(app, a, Command::kInit, "init", "Create, continue or grow data");
  AddIds(init, a, "Node id; default: that of identity.key, or a new one",
         "The ATX that new data commits to; your node tells the highest");
  AddLayout(init, a, size);
  init.add_flag("--shrink", a.shrink, "Allow fewer units, deleting the labels beyond them");
  AddRange(init, a);
  AddLinkTargets(init, a);
  AddComputing(init, a);

  CLI::App& verify =
      AddCommand(app, a, Command::kVerify, "verify", "List every bad or missing file");
  AddOption(verify, "--percent", "P", a.percent, ParseReal, "Labels to recompute; default: 0.2");
  AddOption(verify, "--seed", "S", a.seed, NumberFrom(0), "Repeat an earlier sample");
  verify.add_flag("--repair", a.repair, "Rewrite what is wrong");
  AddRange(verify, a);
  AddLinkTargets(verify, a);
  AddComputing(verify, a);

  CLI::App& status =
      AddCommand(app, a, Command::kStatus, "status", "Show identity, progress and nonce");
  status.add_flag("--json", a.json, "As JSON");

  CLI::App& merge = AddCommand(app, a, Command::kMerge, "merge", "Gather parts into --datadir");
  merge.add_option("parts", a.parts, "Directories made with --from-file or under MPI")->required();
  merge.add_flag("--move", a.move, "Take the files out of the parts instead of copying them");
  AddLinkTargets(merge, a);
  AddComputing(merge, a);

  CLI::App& nonce = AddCommand(app, a, Command::kRecoverNonce, "find-nonce",
                               "Find the nonce among the stored labels, and record it");
  AddRange(nonce, a);
  AddComputing(nonce, a);

  CLI::App& reset =
      AddCommand(app, a, Command::kReset, "reset", "Delete the data, but not the key; asks first");
  AddIds(reset, a, "Refuse unless the data is this node's", "Refuse unless it has this ATX id");
  bool is_confirmed = false;
  reset.add_flag("--yes", is_confirmed, "Do not ask");

  if (argc > 1) RequireKnownCommand(app, argv[1]);
  if (!ParseCommandLine(app, argc, argv)) return std::nullopt;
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

}  // namespace kiln::tools
