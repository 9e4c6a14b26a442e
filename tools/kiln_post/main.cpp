// kiln-post: a thin front for kiln/postdata.hpp.
#include <random>

#include "common/tool.hpp"
#include "kiln_post/runner.hpp"
#include "kiln_post/status.hpp"
#include "kiln_post/team.hpp"

using namespace kiln;
using namespace kiln::impl;
using namespace kiln::impl::tools;

namespace {

void Verify(const Arguments& arguments, Runner& runner) {
  const uint64_t seed = arguments.seed ? *arguments.seed : std::random_device()();
  const postdata::Verification result =
      postdata::Directory(arguments.datadir).Verify(arguments.percent, seed, runner.options());
  if (result.labels_checked != 0 || result.passed()) {
    runner.display().Verified(result.labels_checked, seed, arguments, result.passed());
  }
  if (result.failure) throw Failure(*result.failure);
}

void Merge(const Arguments& arguments, Runner& runner) {
  postdata::Directory(arguments.datadir).Merge(arguments.parts, runner.options());
  for (const Status::File& file : Status(arguments.datadir).files) {
    if (file.bytes == file.expected_bytes) continue;
    Fail(KILN_ERROR_DAMAGED,
         "the parts are merged, but none completes {}; merge the rest, or run init to compute it",
         file.name);
  }
}

// Says what would be lost, as far as the directory tells.
std::string DescribeReset(const std::string& directory) {
  auto state = Sized<kiln_postdata_state>();
  if (kiln_postdata_inspect(directory.c_str(), &state, nullptr, nullptr) != KILN_OK ||
      state.has_metadata == 0) {
    return fmt::format("This deletes every data file in {}", Quote(directory));
  }
  const Status status(directory);
  const std::string links =
      status.broken_links.empty()
          ? ""
          : fmt::format(", and {} links to files that are missing now, such as {}",
                        status.broken_links.size(), Quote(status.broken_links.front().target));
  return fmt::format(
      "This deletes the data of node {} with commitment ATX id {} in {}: {} of labels{}",
      Hex(state.node_id), Hex(state.commitment_atx_id), Quote(directory),
      ByteSize(state.stored_labels * KILN_POSTDATA_LABEL_BYTES), links);
}

void ConfirmReset(const std::string& directory) {
  const std::string concern = DescribeReset(directory);
  Confirm(concern, "--yes");
  if (DescribeReset(directory) != concern) {
    Fail(KILN_ERROR_BUSY, "{} changed during the question; nothing was deleted", Quote(directory));
  }
}

void Compute(const Arguments& arguments, Display& display) {
  Runner runner(arguments, display);
  const postdata::Directory directory(arguments.datadir);
  if (arguments.command == Command::kVerify) {
    Verify(arguments, runner);
    return;
  }
  if (arguments.command == Command::kReset) {
    directory.Reset(runner.options());
    return;
  }
  if (arguments.command == Command::kMerge) {
    Merge(arguments, runner);
  } else if (arguments.command == Command::kRecoverNonce) {
    directory.FindNonce(runner.options());
  } else {
    directory.Init(runner.options());
  }
  runner.display().Outcome(Status(arguments.datadir));
}

bool UsesPostcliSyntax(int argc, char** argv) {
  const std::string_view first = argc > 1 ? argv[1] : "";
  return first.starts_with('-') && first != "-h" && first != "--help" && first != "--version";
}

int PostMain(int argc, char** argv) {
  const auto arguments = UsesPostcliSyntax(argc, argv) ? ParsePostcliArguments(argc, argv)
                                                       : ParseArguments(argc, argv);
  if (!arguments) return 0;
  if (arguments->command == Command::kInit && IsTeamMember()) return InitAsTeam(*arguments, argv);
  if (arguments->command == Command::kStatus && arguments->json) {
    Status(arguments->datadir).PrintJson();
  } else if (arguments->command == Command::kStatus) {
    Status(arguments->datadir).Print();
  } else {
    if (arguments->asks_first) ConfirmReset(arguments->datadir);
    try {
      Display display(arguments->progress, std::nullopt);
      Compute(*arguments, display);
    } catch (const Failure& failure) {
      if (failure.status() != KILN_ERROR_CANCELLED) throw;
      Say("interrupted; run the command again to continue");
      return Runner::InterruptedStatus();
    }
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  return RunTool("kiln-post", [&] { return PostMain(argc, argv); });
}
