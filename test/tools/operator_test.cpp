// What kiln-post tells the person who runs it.
#include <re2/re2.h>

#include <csignal>

#include "support/post_tool.hpp"
#include "support/vectors.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

constexpr const char* kTimestamp = R"((?m)^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ )";

bool Matches(const std::string& text, const std::string& regex) {
  return RE2::PartialMatch(text, regex);
}

Words Without(Words command, const std::string& flag) {
  std::erase_if(command, [&](const std::string& word) { return word.starts_with(flag); });
  return command;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(tool_operator, PostTool)

BOOST_AUTO_TEST_CASE(an_empty_value_is_no_absent_flag) {
  Init();
  const Words reset{"-reset",      "-datadir",         path,
                    "-numUnits=5", "-commitmentAtxId", Hex(commitment_atx_id)};
  for (const Words& command :
       {reset + Words{"-fromFile", "", "-toFile", ""}, reset + Words{"-id", ""},
        reset + Words{"-toFile="}, reset + Words{"-verify="}, reset + Words{"-scryptN", ""},
        Words{"reset", "--yes", "--datadir", path, "--id", ""},
        Words{"reset", "--yes", "--datadir=", path},
        Words{"merge", "--move", "--datadir=", root / "elsewhere", path},
        Words{"verify", "--repair", "--datadir", path, "--to-file", ""}}) {
    Expect(Post(command), 2, "empty");
  }
  ExpectKnownData();
}

BOOST_AUTO_TEST_CASE(postclis_numbers_are_those_of_gpus) {
  const Words init{"-datadir",    path,   "-numUnits=4",      "-labelsPerUnit=64",
                   "-scryptN=16", "-yes", "-commitmentAtxId", Hex(commitment_atx_id)};
  Expect(Post(init + Words{"-provider=0"}), 2, "there is no GPU 0");
  BOOST_TEST(!fs::exists(path));
  const Words one_is_old = WithTwoGpus() + Words{"SHIM_OLD_DEVICE=1"};
  const std::string listed = Run("kiln-post", {"-printProviders"}, one_is_old).out;
  BOOST_TEST((Contains(listed, "ID: (uint32) 1,") && !Contains(listed, "ID: (uint32) 0,")));
  Expect(Run("kiln-post", init + Words{"-provider=0"}, one_is_old), 2, "Kiln needs 1.2");
  Expect(Run("kiln-post", init + Words{"-provider=1"}, one_is_old), 0, "using provider 0");
  // postcli verifies on the CPU, whatever the provider.
  BOOST_TEST(Post({"-verify", "-datadir", path, "-provider=0"}).status == 0);
}

BOOST_AUTO_TEST_CASE(verify_tells_unfinished_data_from_damage) {
  const Words verify{"verify", "--datadir", path, "--percent=100", "--provider=host"};
  Process job("kiln-post", InitCommand() + Words{"--max-chunk=10"},
              Preloading("io") + Words{"SHIM_IO_SLOW_MS=50"});
  WaitUntil([&] { return fs::exists(Metadata()) && State().stored_labels != 0; });
  job.Signal(SIGSTOP);
  const Exit running = Post(verify);
  Expect(running, 1, "is unfinished, and a job is running there");
  BOOST_TEST(!Matches(running.out + running.err, "missing|short|repair|problem"));
  const std::string start = ReadFile(File(0)).substr(0, 4);
  Overwrite(File(0), 0, "junk");
  Expect(Post(verify), 1, "has 1 problem; once the job");
  Overwrite(File(0), 0, start);
  job.Signal(SIGKILL);
  job.Wait();
  Expect(Post(verify), 1, "init completes it");
}

BOOST_AUTO_TEST_CASE(a_warning_from_the_library_takes_the_bar_off_its_line) {
  const Exit exit = Run("kiln-post", InitCommand() + Words{"--progress=bar", "--max-chunk=500"},
                        Preloading("opencl") + Words{"SHIM_BREAKDOWN=1:8"});
  BOOST_TEST(Matches(exit.err, R"(%[^\r\n]*\r\x1b\[Kkiln-post: warning: )"), exit.err);
  BOOST_TEST(!Matches(exit.err, R"(%[^\r\n]*kiln-post: )"));
}

BOOST_AUTO_TEST_CASE(a_job_introduces_itself_and_logs_each_finished_file) {
  const Exit exit = Post(InitCommand());
  for (const std::string& part : {std::string("GiB (78.2 KiB) in 5 files"),
                                  "node id: " + Hex(node_id), std::string("using provider 0: "),
                                  std::string("no GPU is used, since no driver reports one")}) {
    BOOST_TEST(Contains(exit.err, part));
  }
  for (int file = 0; file < 5; ++file) {
    BOOST_TEST(Matches(exit.err, fmt::format("{}.*finished postdata_{}.bin", kTimestamp, file)));
  }
  BOOST_TEST(exit.out.starts_with("5 of 5 files complete"));
}

BOOST_AUTO_TEST_CASE(none_and_json_log_no_progress) {
  for (const char* style : {"--progress=none", "--progress=json"}) {
    fs::remove_all(path);
    BOOST_TEST(!Matches(Post(InitCommand() + Words{style}).err, kTimestamp));
  }
}

BOOST_AUTO_TEST_CASE(a_running_job_shows_in_its_log_and_in_status) {
  Process job("kiln-post", InitCommand() + Words{"--max-chunk=1", "--provider=host"},
              Preloading("io") + Words{"SHIM_IO_SLOW_MS=100"});
  WaitUntil([&] {
    return Matches(job.err(), std::string(kTimestamp) + ".*postdata_0.bin: .*%.* MiB/s");
  });
  BOOST_TEST(Matches(Post({"status", "--datadir", path}).out, R"(Job +running, \d+\.\d% done)"));
  BOOST_TEST(ParseJson(Post({"status", "--datadir", path, "--json"}).out).at("running") == true);
  job.Signal(SIGKILL);
  job.Wait();
  BOOST_TEST(!Matches(Post({"status", "--datadir", path}).out, "running"));
}

BOOST_AUTO_TEST_CASE(ids_of_zeros_get_a_warning) {
  node_id = commitment_atx_id = Bytes(32);
  const Exit exit = Post(InitCommand());
  Expect(exit, 0, "warning: the node id is all zeros");
  Expect(exit, 0, "warning: the commitment ATX id is all zeros");
}

BOOST_AUTO_TEST_CASE(provider_gpu_takes_every_gpu_or_says_why_there_is_none) {
  const Words command = InitCommand() + Words{"--provider=gpu"};
  const Exit none = Run("kiln-post", command, WithoutOpenCl());
  Expect(none, 2, "no GPU");
  Expect(none, 2, "no OpenCL driver is installed");
  BOOST_TEST(!fs::exists(path));

  const Exit both = Run("kiln-post", command, WithTwoGpus());
  Expect(both, 0, "using provider 0: ");
  Expect(both, 0, "using provider 1: ");
  BOOST_TEST(!Matches(both.err, "no GPU"));
  ExpectKnownData();
  Expect(Run("kiln-post", InitCommand() + Words{"--provider=host"}, WithTwoGpus()), 0,
         "no GPU is used, since the provider is 'host'");
}

BOOST_AUTO_TEST_CASE(a_part_says_that_it_is_one) {
  InitPart("data", 1, 2);
  Expect(Post({"status", "--datadir", path}), 0, "made for files 1 to 2 of 5; 100.0% of that");
  const std::string reminder = "give --from-file 1 --to-file 2";
  const Exit verified = Post({"verify", "--datadir", path});
  Expect(verified, 1, "postdata_3.bin to postdata_4.bin: offset 0: missing");
  BOOST_TEST(Contains(verified.err.substr(0, verified.err.find('\n')), reminder));
  BOOST_TEST(!Matches(Post({"verify", "--datadir", path, "--from-file=1", "--to-file=2"}).err,
                      "made as a part"));
  Expect(Post({"init", "--datadir", path}), 0, reminder);
  ExpectKnownData();
  BOOST_TEST(!Matches(ReadFile(Metadata()), "Part"));
}

BOOST_AUTO_TEST_CASE(only_a_whole_check_calls_the_data_valid) {
  Init();
  const Words sampled{"verify", "--datadir", path, "--percent=1"};
  const Exit sound = Post(sampled);
  Expect(sound, 0, "found no damage in this sample of 1%");
  fs::remove(File(2));
  const Exit repaired = Post(sampled + Words{"--repair"});
  Expect(repaired, 0, "Damage elsewhere may remain");
  BOOST_TEST(!Matches(sound.out + repaired.out, "valid"));
}

BOOST_AUTO_TEST_CASE(every_command_names_a_link_to_a_missing_drive) {
  const std::string part = InitPart("part", 0, 1);
  Init();
  fs::remove(File(3));
  fs::create_symlink(root / "drive" / "3", File(3));
  for (const Words& command : {Words{"status"}, Words{"init"}, Words{"verify"}, Words{"find-nonce"},
                               Words{"merge", part}, Words{"reset", "--yes"}}) {
    const Exit exit = Post(command + Words{"--datadir", path});
    BOOST_TEST(Contains(exit.out + exit.err, "drive/3', which does not exist. Is that drive"));
  }
}

BOOST_AUTO_TEST_CASE(a_size_gives_the_units) {
  const Words command = Without(InitCommand(), "--units");
  Expect(Post(command + Words{"--size=70KiB"}), 2, "the nearest: --units 4 or --units 5");
  Expect(Post(command + Words{"--size=80080", "--units=5"}), 2, "excludes");
  Expect(Post(Without(command, "--labels") + Words{"--size=1TB"}), 2, "TiB");
  BOOST_TEST(!fs::exists(path));
  Expect(Post(command + Words{"--size=80080"}), 0, "5005 of 5005 labels");
  Expect(Post({"init", "--datadir", path, "--size=96096"}), 0, "6006 of 6006 labels");
}

BOOST_AUTO_TEST_CASE(reset_asks_first) {
  Init();
  const Words reset{"reset", "--datadir", path};
  for (const char* answer : {"", "n\n", "\n"}) {
    Expect(Post(reset, answer), 1, "deletes the data of node " + Hex(node_id));
    ExpectKnownData();
  }
  Expect(Post(reset, "Yes\r\n"), 0, "deleting postdata_4.bin");
  BOOST_TEST(fs::is_empty(path));
}

BOOST_AUTO_TEST_CASE(the_nonce_has_a_command) {
  Init();
  RemoveNonce();
  Expect(Post({"find-nonce", "--datadir", path}), 0, "nonce 4127");
  ExpectKnownData();
}

BOOST_AUTO_TEST_CASE(help_and_mistyped_commands) {
  Expect(Post({"verfy"}), 2, "'verfy' is no command; did you mean 'verify'?");
  Expect(Post({"nonce"}), 2, "did you mean 'find-nonce'?");
  Expect(Post({"stats\x1b[2J"}), 2, "'stats\\x1b[2J' is no command");
  Expect(Post({"--help"}), 0, "on mainnet 64 GiB");
  Expect(Post({"--help"}), 0, "Examples:");
  Expect(Post({"-help"}), 0, "-numUnits");
}

BOOST_AUTO_TEST_SUITE_END()
