// The tools on drivers that crash, lack something, or share a device.
#include <csignal>
#include <list>

#include "support/dataset.hpp"
#include "support/process.hpp"
#include "support/vectors.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct Machine : Dataset {
  // Kiln's cache is this test's own. pocl's is the shared one, which spares most compiling.
  [[nodiscard]] Words Environment(const Words& more = {}) const {
    return Preloading("opencl") +
           Words{"KILN_CACHE_DIR=" + (root / "cache").string(), "KILN_LOG=info"} + more;
  }

  [[nodiscard]] Exit Start(const Words& more = {}, const Words& flags = {}) const {
    fs::remove_all(path);
    return Run("kiln-post", InitCommand() + flags, Environment(more));
  }

  // Returns its log.
  std::string Complete(const Words& more = {}, const Words& flags = {}) {
    const Exit exit = Start(more, flags);
    BOOST_TEST_REQUIRE(exit.status == 0, exit.err);
    ExpectKnownData();
    return exit.err;
  }

  [[nodiscard]] Json Listed(const Words& more) const {
    return ParseJson(Run("kiln-info", {"--json"}, Environment(more)).out);
  }

  void AgeCache(std::chrono::hours time) const {
    for (const auto& entry : fs::directory_iterator(root / "cache")) {
      fs::last_write_time(entry, entry.last_write_time() - time);
    }
  }

  const Words in_hinted_form{"SHIM_CRASH_OPTION=-DNATIVE_VECTORS"};
  const Words two_drivers{"POCL_DEVICES=pthread basic", "SHIM_SECOND_DRIVER=1"};
};

bool Mentions(const std::string& log, const char* text) {
  return log.find(text) != std::string::npos;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(driver_crashes, Machine)

BOOST_AUTO_TEST_CASE(a_program_that_crashes_twice_is_avoided_for_a_day) {
  for (const Words& how : {Words{"SHIM_CRASH=build"}, Words{"SHIM_CRASH=launch"},
                           Words{"SHIM_CRASH=build", "SHIM_CRASH_BY=exit"}}) {
    const Words crash = how + in_hinted_form;
    fs::remove_all(root / "cache");
    BOOST_TEST(Start(crash).status != 0);
    const Exit second = Start(crash);
    BOOST_TEST(second.status != 0);
    BOOST_TEST(Contains(second.err, "crashed or was killed while the driver Portable Computing"));
    AgeCache(std::chrono::hours(23));
    for (int run = 0; run < 2; ++run) {
      const std::string log = Complete(crash);
      BOOST_TEST(Contains(log, "crashes while compiling the post program"));
      BOOST_TEST(Contains(log, "-plain at N="));
    }
    AgeCache(std::chrono::hours(2));
    const std::string log = Complete();
    BOOST_TEST((!Mentions(log, "kiln: warning") && !Mentions(log, "-plain")), log);
  }
}

BOOST_AUTO_TEST_CASE(a_driver_that_crashes_on_everything_gives_way_to_another_provider) {
  WriteFile(root / "rules", "needle\n");
  const auto scan = [&](const Words& flags) {
    return Run("kiln-scan", Words{"--rules", root / "rules"} + flags,
               Environment({"SHIM_CRASH=build"}), "a needle");
  };
  // Twice for each of two shapes in two forms.
  for (int run = 0; run < 8; ++run) BOOST_TEST(scan({"--provider=all"}).status == -SIGABRT);
  const Exit survived = scan({"--provider=all"});
  BOOST_TEST(survived.out == "-\t1\n", survived.err);
  BOOST_TEST(Contains(survived.err, "Going on with provider 1 (Host reference)"));
  const Exit named = scan({"--provider=0"});
  BOOST_TEST(named.status == 2);
  BOOST_TEST(Contains(named.err, "use another provider"));
}

BOOST_AUTO_TEST_CASE(a_driver_that_exits_does_not_choose_the_status) {
  WriteFile(root / "rules", "needle\n");
  WriteFile(root / "config.toml", "[[rules]]\nid = 'a'\nregex = 'needle'\n");
  for (const std::string call : {"exit", "_Exit"}) {
    const auto status = [&](const char* tool, const Words& arguments) {
      fs::remove_all(root / "cache");
      const Words crash = Environment({"SHIM_CRASH=build", "SHIM_CRASH_BY=" + call});
      const Exit exit = Run(tool, arguments, crash, "a needle");
      BOOST_TEST(Contains(exit.err, "ended the process before the work was done"));
      return exit.status;
    };
    BOOST_TEST(status("kiln-scan", {"--provider=cpu", "--rules", root / "rules"}) == 2);
    BOOST_TEST(status("kiln-secrets", {"--provider=cpu", "--config", root / "config.toml", "-"}) ==
               2);
    BOOST_TEST(status("kiln-post", InitCommand()) == 3);
  }
}

BOOST_AUTO_TEST_CASE(the_other_families_survive_too) {
  // Only AdamW's hinted CPU shape has these options.
  const Words hinted = Environment(
      {"SHIM_CRASH=launch", "SHIM_CRASH_OPTION=-DGROUP=1 -DADDRESSES -DGATED -cl-fp32"});
  for (int run = 0; run < 2; ++run) {
    BOOST_TEST(Run("kiln-info", {"--self-test"}, hinted).status == -SIGABRT);
  }
  const Exit next = Run("kiln-info", {"--self-test"}, hinted);
  BOOST_TEST(next.status == 0, next.err);
  BOOST_TEST(Contains(next.err, "crashes while compiling the optim program cpu"));
}

BOOST_AUTO_TEST_CASE(ordinary_kills_cost_no_fast_path) {
  for (int kills = 0; kills < 3; ++kills) {
    BOOST_TEST(Start({"SHIM_CRASH=build", "SHIM_CRASH_BY=kill"}).status == -SIGKILL);
    const std::string log = Complete();
    BOOST_TEST(Contains(log, "crashed or was killed"));
    BOOST_TEST(!Mentions(log, "-plain"), log);
  }
  BOOST_TEST(!Mentions(Complete(), "kiln: warning"));
}

BOOST_AUTO_TEST_CASE(jobs_that_are_killed_together_count_as_one_death) {
  std::list<Dataset> datasets(2);
  std::list<Process> jobs;
  for (const Dataset& dataset : datasets) {
    const fs::path gate = dataset.root / "gate";
    jobs.emplace_back("kiln-post", dataset.InitCommand(),
                      Environment({"SHIM_CRASH=build", "SHIM_CRASH_BY=" + gate.string()}));
    WaitUntil([&] { return FileSize(gate).value_or(0) != 0; });
  }
  for (Process& job : jobs) job.Signal(SIGKILL);
  for (Process& job : jobs) BOOST_TEST(job.Wait().status == -SIGKILL);
  const std::string log = Complete();
  BOOST_TEST(Contains(log, "crashed or was killed"));
  BOOST_TEST(!Mentions(log, "-plain"), log);
}

BOOST_AUTO_TEST_CASE(a_job_that_is_still_compiling_is_not_taken_for_dead) {
  const fs::path gate = root / "gate";
  Dataset other;
  Process compiling("kiln-post", other.InitCommand(),
                    Environment({"SHIM_CRASH=build", "SHIM_CRASH_BY=" + gate.string()}));
  WaitUntil([&] { return FileSize(gate).value_or(0) != 0; });
  BOOST_TEST(!Mentions(Complete(), "kiln: warning"));
  fs::remove(gate);
  BOOST_TEST(compiling.Wait().status == 0);
  BOOST_TEST(!Mentions(Complete(), "kiln: warning"));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(driver_environment, Machine)

BOOST_AUTO_TEST_CASE(a_missing_linker_is_named) {
  const Words no_linker{"PATH=/none", "POCL_CACHE_DIR=" + (root / "pocl").string()};
  const Exit exit = Start(no_linker, {"--provider=0"});
  BOOST_TEST(exit.status == 1);
  BOOST_TEST(Contains(exit.err, "binutils"));
  BOOST_TEST(!Mentions(exit.err, "trying another kernel"));
  BOOST_TEST(Contains(Complete(no_linker), "Going on with provider 1"));
  WriteFile(root / "config.toml", "[[rules]]\nid = 'a'\nregex = 'needle'\n");
  const Words secrets{"--config", root / "config.toml", "-"};
  BOOST_TEST(Run("kiln-secrets", secrets, Environment(no_linker), "a needle").status == 1);
  // A warm cache is no help: pocl links again for a larger launch.
  Complete();
  BOOST_TEST(Contains(Start({"PATH=/none"}, {"--provider=0"}).err, "binutils"));
}

BOOST_AUTO_TEST_CASE(a_driver_that_breaks_off_loops_is_refused_every_time) {
  const Words short_loops{"SHIM_LOOP_TURNS=65535"};
  WriteFile(root / "rules", "needle\n");
  const Words scan{"--rules", root / "rules"};
  const Exit named =
      Run("kiln-scan", scan + Words{"--provider=0"}, Environment(short_loops), "needle");
  BOOST_TEST(named.status == 2);
  BOOST_TEST(Contains(named.err, "breaks off a loop after 65535 turns"));
  BOOST_TEST(Run("kiln-scan", scan, Environment(short_loops), "needle").out == "-\t1\n");
  BOOST_TEST(Contains(Start(short_loops, {"--provider=0"}).err, "breaks off a loop"));
}

BOOST_AUTO_TEST_CASE(damaged_files_in_pocls_cache_are_named_and_made_anew) {
  const Words own_cache{"POCL_CACHE_DIR=" + (root / "pocl").string()};
  Complete(own_cache);
  WriteFile(root / "pocl" / "AB" / "users.so", "");
  for (const auto& entry : fs::recursive_directory_iterator(root / "pocl")) {
    if (entry.path().filename() == "romix.so") fs::resize_file(entry, 0);
    if (entry.path().filename() == "finish.so") fs::resize_file(entry, entry.file_size() / 2);
  }
  BOOST_TEST(Start(own_cache).status == -SIGABRT);
  const std::string log = Complete(own_cache);
  BOOST_TEST(Contains(log, "/pocl' had 2 damaged files"));
  BOOST_TEST((!Mentions(log, "while") && !Mentions(log, "-plain")), log);
  BOOST_TEST(fs::exists(root / "pocl" / "AB" / "users.so"));
}

BOOST_AUTO_TEST_CASE(an_unwritable_cache_of_pocls_is_named) {
  WriteFile(root / "file", "");
  const std::string absent =
      Listed({"POCL_CACHE_DIR=" + (root / "file" / "pocl").string()}).at("unavailable").dump();
  BOOST_TEST(Contains(absent, "set POCL_CACHE_DIR"));
  BOOST_TEST(!Mentions(absent, "install pocl"));
}

BOOST_AUTO_TEST_CASE(a_limit_on_file_sizes_is_named) {
  const Exit exit =
      Run("prlimit",
          Words{"--fsize=20000", ToolPath("kiln-post")} + InitCommand() + Words{"--provider=0"},
          Environment({"POCL_CACHE_DIR=" + (root / "pocl").string()}));
  BOOST_TEST(exit.status == 1);
  BOOST_TEST(Contains(exit.err, "ulimit -f"));
}

BOOST_AUTO_TEST_SUITE_END()

// Sanitizers reserve terabytes of addresses, so this is a suite of its own.
BOOST_FIXTURE_TEST_SUITE(driver_address_space, Machine)

BOOST_AUTO_TEST_CASE(too_little_gives_the_host_or_the_remedy) {
  const auto within = [&](int mebibytes, const Words& command) {
    fs::remove_all(path);
    return Run("timeout",
               Words{"-sKILL", "100", "prlimit", fmt::format("--as={}", mebibytes << 20)} + command,
               Environment({"POCL_CACHE_DIR=" + (root / "pocl").string()}));
  };
  BOOST_TEST(Contains(within(300, {ToolPath("kiln-info")}).out, "ulimit -v"));
  for (int mebibytes = 250; mebibytes <= 1250; mebibytes += 50) {
    const Exit exit = within(mebibytes, Words{ToolPath("kiln-post")} + InitCommand());
    BOOST_TEST((exit.status == 0 || (exit.status == 1 && Mentions(exit.err, "ulimit -v"))),
               mebibytes << " MiB: status " << exit.status << ", " << exit.err);
  }
}

BOOST_AUTO_TEST_CASE(too_few_threads_give_the_host_or_the_remedy) {
  int refusals = 0;
  for (int threads = 0; threads <= 14; ++threads) {
    fs::remove_all(path);
    const Exit exit = Run("timeout", Words{"-sKILL", "100", ToolPath("kiln-post")} + InitCommand(),
                          Preloading("threads") + Words{fmt::format("SHIM_THREADS={}", threads)});
    refusals += exit.status;
    BOOST_TEST((exit.status == 0 || (exit.status == 1 && Mentions(exit.err, "ulimit -u"))),
               threads << " threads: status " << exit.status << ", " << exit.err);
  }
  BOOST_TEST((refusals > 0 && refusals < 14));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(two_drivers_of_a_device, Machine)

BOOST_AUTO_TEST_CASE(a_device_keeps_both_ids_and_works_once) {
  const Json providers = Listed(two_drivers).at("providers");
  BOOST_TEST_REQUIRE(providers.size() == 3U);
  BOOST_TEST(Number(providers[0].at("fastest_driver")) ==
             Number(providers[1].at("fastest_driver")));
  BOOST_TEST(Number(providers[2].at("fastest_driver")) == 2U);
  const std::string log = Complete(two_drivers, {"--provider=all"});
  BOOST_TEST(Mentions(log, "provider 0 (") != Mentions(log, "provider 1 ("), log);
  BOOST_TEST(!Mentions(log, "timing the"), log);
}

BOOST_AUTO_TEST_CASE(two_devices_of_one_driver_stay_apart) {
  const Json providers = Listed({"POCL_DEVICES=pthread pthread"}).at("providers");
  BOOST_TEST(Number(providers.at(1).at("fastest_driver")) == 1U);
}

// The shim spoils the first driver, so that the outcome rests on no timing.
BOOST_AUTO_TEST_CASE(the_measurement_overrules_the_guess) {
  BOOST_TEST(Listed(two_drivers).at("providers").at(0).at("default").get<bool>());
  const Exit tuned = Run("kiln-bench", {"tune", "--scrypt-n=16"},
                         Environment(two_drivers + Words{"SHIM_FAULT=zeros"}));
  BOOST_TEST(tuned.status == 0, tuned.err);
  BOOST_TEST(Contains(tuned.err, "timing the 2 drivers"));
  BOOST_TEST(Listed(two_drivers).at("providers").at(1).at("default").get<bool>());
  BOOST_TEST(!Mentions(Complete(two_drivers, {"--provider=cpu"}), "provider 0 ("));
}

BOOST_AUTO_TEST_SUITE_END()
