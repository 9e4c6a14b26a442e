#include "support/post_tool.hpp"
#include "support/vectors.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct Tool : PostTool {
  [[nodiscard]] Words Postcli() const {
    return {"-datadir",
            path,
            "-id",
            Hex(node_id),
            "-commitmentAtxId=" + Hex(commitment_atx_id),
            "--numUnits",
            "0x5",
            "-labelsPerUnit",
            "1001",
            "-maxFileSize",
            "16384",
            "-scryptN",
            "16",
            "-provider",
            "4294967295"};
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(tool_post, Tool)

BOOST_AUTO_TEST_CASE(a_directory_from_the_first_release_opens_whole) {
  const fs::path old = root / "old";
  fs::copy(DataFolder() / "directory", old);
  const std::string before = Snapshot(old);
  Expect(Post({"verify", "--datadir", old, "--percent=100"}), 0, "the data is valid");
  Expect(Post({"init", "--datadir", old}), 0, "96 of 96 labels");
  BOOST_TEST(Snapshot(old) == before);
  Expect(Post({"init", "--datadir", old, "--units=3"}), 0, "144 of 144 labels");
}

BOOST_AUTO_TEST_CASE(init_status_verify_and_repair) {
  Expect(Post(InitCommand()), 0, "5 of 5 files complete, 5005 of 5005 labels; nonce 4127");
  ExpectKnownData();
  Expect(Post({"verify", "--datadir", path, "--seed=3"}), 0, "with seed 3; found no damage");

  fs::remove(File(1));
  Overwrite(File(3), 32, "junk");
  Expect(Post({"status", "--datadir", path}), 0,
         "postdata_1.bin: not started\n  postdata_2.bin to postdata_4.bin: complete");
  const Json status = ParseJson(Post({"status", "--datadir", path, "--json"}).out);
  BOOST_TEST(Text(status.at("node_id").at("hex")) == Hex(node_id));
  BOOST_TEST(Text(status.at("node_id").at("base64")) ==
             Text(ParseJson(ReadFile(Metadata())).at("NodeId")));
  BOOST_TEST(Number(status.at("labels_done")) == 3981U);
  BOOST_TEST(Number(status.at("nonce")) == nonce);
  BOOST_TEST(Number(status.at("files").at(4).at("bytes")) == 14544U);

  const Words verify{"verify", "--datadir", path, "--percent=100"};
  Expect(Post(verify), 1,
         "postdata_1.bin: offset 0: missing\npostdata_3.bin: offset 32: wrong label");
  Expect(Post(verify + Words{"--progress=json"}), 1,
         R"("kind":"wrong","file":"postdata_3.bin","offset":32)");
  Expect(Post(verify + Words{"--repair"}), 0, "the data is valid");
  ExpectKnownData();
}

BOOST_AUTO_TEST_CASE(bad_input_names_the_value_and_writes_nothing) {
  const std::vector<std::array<std::string, 3>> cases{
      {"--scrypt-n", "0", "is 0; N must be a power of two from 2 to 1048576"},
      {"--scrypt-n", "1", "is 1;"},
      {"--scrypt-n", "1000", "is 1000;"},
      {"--units", "0", "--units is '0'"},
      {"--units", "-1", "--units is '-1'"},
      {"--labels-per-unit", "99999999999999999999", "whole number"},
      {"--max-file-size", "100", "MaxFileSize is 100"},
      {"--id", "xyz\x1b[2J", "--id: 'xyz\\x1b[2J' is not an id"},
      {"--provider", "7", "no provider 7; the valid ids are 0"},
      {"--provider", "fast", "the provider is 'fast'"},
      {"--provider", "0,0", "named twice"},
      {"--throttle", "101", "from 1 to 100"},
      {"--to-file", "5", "the files are 0 to 4"},
      {"--progress", "loud", "auto, bar, json or none"}};
  for (const auto& [flag, value, text] : cases) {
    Words command = InitCommand();
    std::erase_if(command,
                  [&, name = flag](const std::string& word) { return word.starts_with(name); });
    Expect(Post(command + Words{fmt::format("{}={}", flag, value)}), 2, text);
    BOOST_TEST(!fs::exists(path));
  }
  Expect(Post(InitCommand() + Words{"--memory-limit=1KiB"}), 1, "cannot fit in the 1.0 KiB");
  Expect(Post({"status", "--datadir", path}), 1, "does not exist");
  Expect(Post({"verify", "--datadir", path, "--repair"}), 1, "does not exist");
  BOOST_TEST(!fs::exists(path));
}

BOOST_AUTO_TEST_CASE(no_mode_touches_the_data_with_fewer_units_or_none) {
  Init();
  const Words fewer = Postcli() + Words{"-yes", "-numUnits=4"};
  Expect(Post(fewer), 2, "config mismatch");
  Expect(Post({"init", "--datadir", path, "--units=4"}), 2, "NumUnits 5, not 4");
  for (const char* mode : {"-verify", "-searchForNonce", "-printConfig", "-printNumFiles"}) {
    BOOST_TEST(Post(fewer + Words{mode}).status == 0);
  }
  BOOST_TEST(Post({"-datadir", path}).status == 0);
  BOOST_TEST(Post({"-datadir", path, "-reset"}).status == 2);
  Expect(Post(fewer + Words{"-reset"}), 2, "NumUnits 5, not 4");
  Expect(Post(Postcli() + Words{"-yes", "-reset", "-id", Hex(commitment_atx_id)}), 2, "NodeId");
  Expect(
      Run("kiln-post", Postcli() + Words{"-yes", "-reset", "-datadir="}, {"HOME=" + root.string()}),
      2, "-datadir is empty");
  ExpectKnownData();
  Expect(Post({"init", "--datadir", path, "--units=4", "--shrink"}), 0, "4 of 4 files complete");
}

BOOST_AUTO_TEST_CASE(progress_as_json_lines_and_as_a_bar) {
  std::istringstream lines(Post(InitCommand() + Words{"--progress", "json"}).out);
  Json last;
  Json result;
  for (std::string line; std::getline(lines, line);) last = std::exchange(result, ParseJson(line));
  BOOST_TEST(Number(result.at("nonce")) == nonce);
  BOOST_TEST(Number(last.at("labels_done")) == 5005U);
  BOOST_TEST(last.at("seconds_left").get<double>() == 0);
  BOOST_TEST(last.at("labels_per_second").get<double>() > 0);
  fs::remove(File(0));
  const std::string bar = Post(InitCommand() + Words{"--progress", "bar"}).err;
  BOOST_TEST(Contains(bar, "\rwriting [########################] 100.0%"));
  BOOST_TEST(Contains(bar, "labels/s  0m 00s left"));
}

BOOST_AUTO_TEST_CASE(without_a_driver_the_host_serves_and_a_gpu_is_a_plain_error) {
  BOOST_TEST(Run("kiln-post", InitCommand(), WithoutOpenCl()).status == 0);
  BOOST_TEST(Run("kiln-post", Postcli() + Words{"-yes"}, WithoutOpenCl()).status == 0);
  Expect(Run("kiln-post", InitCommand() + Words{"--provider=1"}, WithoutOpenCl()), 2,
         "0 (Host reference)");
  ExpectKnownData();
}

BOOST_AUTO_TEST_CASE(a_failed_build_shows_the_drivers_message) {
  const Words environment =
      Preloading("opencl") + Words{"SHIM_FAULT=build", "KILN_CACHE_DIR=" + root.string()};
  Expect(Run("kiln-post", InitCommand() + Words{"--provider=0"}, environment), 1,
         "undeclared_by_the_shim");
  BOOST_TEST(!fs::exists(path));
}

BOOST_AUTO_TEST_CASE(all_providers_and_merged_parts) {
  const Words two{"POCL_DEVICES=pthread pthread", "KILN_LOG=debug"};
  Expect(Run("kiln-post", InitCommand() + Words{"--provider=all", "--to-file=1", "--twice"}, two),
         0, "provider 1 (");
  const std::string middle = InitPart("middle", 2, 1);
  Expect(Post({"merge", "--datadir", path, middle}), 1, "none completes postdata_3.bin");
  Expect(Post({"merge", "--datadir", path, "--move", InitPart("end", 3, 2)}), 0, "nonce 4127");
  ExpectKnownData();
}

BOOST_AUTO_TEST_CASE(postclis_flags) {
  Expect(Post(Postcli(), "y\nn\n"), 1, "-scryptN is 16");
  Expect(Post(Postcli() + Words{"-yes", "-genproof"}), 2, "proving is out of");
  Expect(Post(Postcli() + Words{"-yes", "true"}), 2, "'true' is not a flag");
  Expect(Post(Postcli() + Words{"-nonsense"}), 2, "-nonsense");
  Expect(Post(Postcli() + Words{"-printNumFiles"}), 0, " 5\n");
  Expect(Post({"-printProviders"}), 0, "ID: (uint32) 4294967295,");
  BOOST_TEST(!fs::exists(path));

  Expect(Post(Postcli() + Words{"-toFile", "0"}, "y\nY\n"), 0, "1 of 5 files");
  Expect(Post(Postcli() + Words{"-verify"}), 1, "postdata_4.bin");
  Expect(Post(Postcli() + Words{"-verify", "-toFile=0", "-fraction=100"}), 0,
         "checked 1024 labels");
  Expect(Post(Postcli() + Words{"-yes=true", "-verify=false"}), 0, "5 of 5 files");
  RemoveNonce();
  Expect(Post({"-datadir", path, "-searchForNonce"}), 0, "nonce 4127");
  ExpectKnownData();
  BOOST_TEST(Post(Postcli() + Words{"-yes", "-reset"}).status == 0);
  BOOST_TEST(fs::is_empty(path));
}

BOOST_AUTO_TEST_SUITE_END()
