#include <csignal>
#include <random>

#include "support/dataset.hpp"
#include "support/process.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct Victim : Dataset {
  using Dataset::Dataset;

  // An `error` of 0 kills. False if the job ended before its call number `at`.
  [[nodiscard]] bool Strike(const Words& command, int at, int error, uint64_t torn) const {
    const Words fault{fmt::format("SHIM_IO_AT={}", at), fmt::format("SHIM_IO_ERROR={}", error),
                      fmt::format("SHIM_IO_TORN={}", torn)};
    const Exit exit = Run("kiln-post", command, WithoutOpenCl() + Preloading("io") + fault);
    const bool struck = exit.err.find("shim: struck") != std::string::npos;
    const int failure = error == 0 ? -SIGKILL : 1;
    BOOST_TEST(exit.status == (struck ? failure : 0), "at call " << at << ": " << exit.err);
    if (struck && error != 0)
      BOOST_TEST(Contains(exit.err, std::generic_category().message(error)));
    // Whatever happened, metadata that exists parses.
    if (fs::exists(Metadata())) BOOST_TEST(State().units != 0U);
    return struck;
  }

  void Finish() {
    const kiln_postdata_options options = fs::exists(Metadata()) ? BareOptions() : Options();
    Check(kiln_postdata_init(&options));
    ExpectKnownData();
  }

  [[nodiscard]] Words Command() const { return InitCommand() + Words{"--max-chunk=700"}; }

  void WaitForLabels() const {
    WaitUntil([&] { return fs::exists(Metadata()) && State().stored_labels != 0; });
  }
};

Words Mpirun(const Words& ranks) {
  return Words{"--oversubscribe", "--allow-run-as-root", "--mca", "btl", "self,vader"} + ranks;
}

Words Ranks(int count, const Words& command) {
  return Words{"-n", std::to_string(count), ToolPath("kiln-post")} + command;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(tool_crashes, Victim)

BOOST_AUTO_TEST_CASE(a_failure_at_every_write_ends_in_the_reference_bytes) {
  for (const char* name : {"small", "nonce_past_the_data"}) {
    for (const int error : {ENOSPC, EIO, 0}) {
      Victim victim(name);
      int at = 0;
      for (; victim.Strike(victim.Command(), at, error, 7); ++at) {
        victim.Finish();
        fs::remove_all(victim.path);
      }
      BOOST_TEST(at > 15);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_kill_while_shrinking_repairing_or_merging_loses_nothing) {
  const std::string part = InitPart("part", 2, 3);
  const auto at_every_call = [&](const std::function<void()>& set_up, const Words& command) {
    for (int at = 0, struck = 1; struck != 0; ++at) {
      fs::remove_all(path);
      set_up();
      struck = Strike(command, at, 0, 7) ? 1 : 0;
      BOOST_TEST(Run("kiln-post", command, WithoutOpenCl()).status == 0);
      ExpectKnownData();
    }
  };
  const auto larger = [&] {
    units = 9;
    Init();
    units = 5;
  };
  const auto damaged = [&] {
    Init();
    RemoveNonce();
    fs::remove(File(4));
    Overwrite(File(0), 999, "junk");
  };
  at_every_call(larger, InitCommand() + Words{"--shrink"});
  at_every_call(damaged, {"verify", "--datadir", path, "--percent=100", "--repair"});
  at_every_call([&] { InitPart("data", 0, 2); }, {"merge", "--datadir", path, part});
}

BOOST_AUTO_TEST_CASE(a_signal_stops_the_job_and_a_second_job_is_refused_meanwhile) {
  for (const int signal : {SIGINT, SIGTERM}) {
    fs::remove_all(path);
    Process job("kiln-post", InitCommand() + Words{"--max-chunk=10"},
                Preloading("io") + Words{"SHIM_IO_SLOW_MS=50"});
    WaitForLabels();
    BOOST_TEST(Contains(Run("kiln-post", InitCommand()).err, "another job is using"));
    Dataset elsewhere;
    BOOST_TEST(Run("kiln-post", elsewhere.InitCommand()).status == 0);
    elsewhere.ExpectKnownData();
    job.Signal(signal);
    BOOST_TEST(job.Wait().status == 128 + signal);
    BOOST_TEST(State().stored_labels < 5005U);
    Finish();
  }
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(tool_random_kills, Victim)

BOOST_AUTO_TEST_CASE(seeded_kills_in_a_row_end_in_the_reference_bytes) {
  std::mt19937_64 random(2026);
  for (int kills = 0; kills < (IsFullRun() ? 1000 : 200);) {
    while (Strike(Command(), static_cast<int>(random() % 24), 0, random())) ++kills;
    Finish();
    fs::remove_all(path);
  }
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(tool_mpi, Victim)

BOOST_AUTO_TEST_CASE(three_ranks_on_a_shared_directory) {
  for (const char* name : {"small", "nonce_past_the_data"}) {
    const Dataset data(name);
    const Exit exit = Run("mpirun", Mpirun(Ranks(3, data.InitCommand())));
    BOOST_TEST(exit.status == 0, exit.err);
    BOOST_TEST(Contains(exit.err, ": 100.0%"));
    data.ExpectKnownData();
  }
}

BOOST_AUTO_TEST_CASE(a_killed_job_on_local_directories_resumes_and_merges) {
  // A script gives each rank its directory, because Open MPI 5.0.7 crashes on commands joined by
  // ":".
  WriteFile(root / "rank.sh", R"(
    part=$((OMPI_COMM_WORLD_RANK + FIRST_PART))
    if [ $part = 0 ]; then exec "$1" init --datadir "${0%/*}/0"; fi
    LD_PRELOAD=$SHIM exec "$@" --datadir "${0%/*}/$part"
  )");
  Words command = InitCommand() + Words{"--max-chunk=100", "--provider=host"};
  command.erase(command.begin() + 1);
  const auto ranks = [&](const char* count) {
    return Mpirun(Words{"-n", count, "sh", root / "rank.sh", ToolPath("kiln-post")} + command);
  };
  const Words parts{root / "1", root / "2", root / "3", root / "0"};
  const Words shim{Preloading("io").back(), "SHIM=libio-shim.so", "SHIM_IO_SLOW_MS=10",
                   "SHIM_IO_AT=20", "FIRST_PART=1"};
  const Exit killed = Run("mpirun", ranks("3"), shim);
  BOOST_TEST(killed.status != 0);
  BOOST_TEST(Contains(killed.err, "shim: struck"));
  // A fresh machine comes first this time, and is told nothing.
  const Exit resumed = Run("mpirun", ranks("4"), {"FIRST_PART=0"});
  BOOST_TEST(resumed.status == 0, resumed.err);

  // Each file was continued where it was begun, and every part has the best nonce.
  uint64_t stored = 0;
  for (const std::string& part : parts) {
    auto state = Sized<kiln_postdata_state>();
    Check(kiln_postdata_inspect(part.c_str(), &state, nullptr, nullptr));
    BOOST_TEST(state.nonce == nonce);
    stored += state.stored_labels;
  }
  BOOST_TEST(stored == 5005U);
  BOOST_TEST(Run("kiln-post", Words{"merge", "--datadir", path} + parts).status == 0);
  ExpectKnownData();
}

BOOST_AUTO_TEST_CASE(ranks_share_one_new_key_and_fail_together) {
  Words command = InitCommand();
  command.erase(command.begin() + 2);
  BOOST_TEST(Run("mpirun", Mpirun(Ranks(3, command))).status == 0);
  BOOST_TEST(Run("kiln-post", {"verify", "--datadir", path, "--percent=100"}).status == 0);
  const Exit refused = Run("mpirun", Mpirun(Ranks(3, {"init", "--datadir", path, "--units=4"})));
  BOOST_TEST(refused.status == 2);
  BOOST_TEST(Contains(refused.err, "NumUnits 5, not 4"));
}

BOOST_AUTO_TEST_CASE(ranks_on_one_machine_take_different_gpus) {
  const Words ranks = Words{"-n", "2", "env"} + WithTwoGpus() + Words{ToolPath("kiln-post")};
  const Exit exit = Run("mpirun", Mpirun(ranks + InitCommand()));
  BOOST_TEST(Contains(exit.err, "rank 0: using provider 0: "));
  BOOST_TEST(Contains(exit.err, "rank 1: using provider 1: "));
  ExpectKnownData();
}

BOOST_AUTO_TEST_CASE(plain_kiln_post_does_not_link_mpi) {
  BOOST_TEST(Run("ldd", {ToolPath("kiln-post")}).out.find("libmpi") == std::string::npos);
  BOOST_TEST(Contains(Run("ldd", {ToolPath("kiln-post-mpi")}).out, "libmpi"));
}

BOOST_AUTO_TEST_SUITE_END()
