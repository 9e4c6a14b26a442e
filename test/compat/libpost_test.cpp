#include "support/dataset.hpp"
#include "support/process.hpp"
#include "support/vectors.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

constexpr const char* kCpuProvider = "4294967295";

struct PostClient : Dataset {
  static Exit Ask(const Words& arguments, const Words& environment = {}) {
    return Run(KILN_BUILD_ROOT "/test/compat/libpost-client", arguments, environment);
  }

  // The whole of the dataset.
  [[nodiscard]] Words Labels(const std::string& provider) const {
    return {"labels", provider, "16", commitment, difficulty, "0", "5004"};
  }

  void ExpectKnownLabels(const Exit& exit) const {
    BOOST_TEST_REQUIRE(exit.status == 0, exit.err);
    BOOST_TEST(Contains(exit.err, "nonce 4127\n"));
    for (size_t file = 0; file < file_sha256.size(); ++file) {
      BOOST_TEST(Sha256(exit.out.substr(file * max_file_size, max_file_size)) == file_sha256[file]);
    }
  }

  // BLAKE3 of the two ids, and 8 * 2^256 / 5005.
  std::string commitment = "aeda2e60254d79c9487b19c20517ab2e8e8b7b48587be93a2bb80d9842479c40";
  std::string difficulty = "0068c0ba974c5d80068c0ba974c5d80068c0ba974c5d80068c0ba974c5d80068";
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(libpost, PostClient)

BOOST_AUTO_TEST_CASE(gpus_come_first_and_blacklists_remove_them) {
  const std::string cpu = "4294967295 1 [CPU] scrypt-jane\n";
  BOOST_TEST(Ask({"providers"}).out == cpu);
  const std::string listed = Ask({"providers"}, WithTwoGpus()).out;
  BOOST_TEST(listed.starts_with("0 2 [GPU] Portable Computing Language/"));
  BOOST_TEST(Contains(listed, "\n1 2 [GPU] "));
  BOOST_TEST(listed.ends_with(cpu));
  const auto without = [](const std::string& regex) {
    return Ask({"providers"}, WithTwoGpus() + Words{"POST_OCL_PLATFORMS_BLACKLIST=" + regex}).out;
  };
  BOOST_TEST(without("(?i)^portable") == cpu);
  BOOST_TEST(without("(") == listed);
}

BOOST_AUTO_TEST_CASE(a_gpu_that_is_left_out_keeps_its_number) {
  const Words one_is_old = WithTwoGpus() + Words{"SHIM_OLD_DEVICE=1", "KILN_LOG=error"};
  BOOST_TEST(Ask({"providers"}, one_is_old).out.starts_with("1 2 [GPU] "));
  ExpectKnownLabels(Ask(Labels("1"), one_is_old));
  BOOST_TEST(Contains(Ask(Labels("0"), one_is_old).err, "Kiln needs 1.2"));
}

BOOST_AUTO_TEST_CASE(every_failure_has_its_reason) {
  const auto said = [](const Words& arguments) { return Ask(arguments, {"KILN_LOG=error"}).err; };
  BOOST_TEST(Contains(said({"verify", path, "16", "4", "2"}), "the last file is 2"));
  BOOST_TEST(Contains(said({"verify", path, "1000"}), "N is 1000"));
  BOOST_TEST(Contains(said({"verify", path + "\xff", "16"}), "not UTF-8"));
  BOOST_TEST(Contains(said({"verify", path, "16"}), path));
  BOOST_TEST(Contains(said(Labels("0")), "there is no GPU 0"));
  BOOST_TEST(Contains(said({"labels", kCpuProvider, "16", commitment, "-", "11", "9"}), "11 to 9"));
  Init();
  fs::remove(File(4));
  BOOST_TEST(Contains(said({"verify", path, "16"}), "postdata_4.bin: offset 0: missing"));
}

BOOST_AUTO_TEST_CASE(every_provider_gives_the_known_labels_and_nonce) {
  ExpectKnownLabels(Ask(Labels(kCpuProvider)));
  ExpectKnownLabels(Ask(Labels(kCpuProvider), WithoutOpenCl()));
  ExpectKnownLabels(Ask(Labels("1"), WithTwoGpus()));
}

BOOST_AUTO_TEST_CASE(published_labels_at_mainnets_n) {
  const Json known = PostdataVectors().at("published").at(0);
  std::string labels;
  for (const Json& label : known.at("labels")) labels += Text(label);
  const uint64_t start = Number(known.at("start"));
  const Exit exit =
      Ask({"labels", kCpuProvider, known.at("n").dump(), Text(known.at("derived_commitment")), "-",
           std::to_string(start), std::to_string(start + known.at("labels").size() - 1)});
  BOOST_TEST(exit.status == 1);
  BOOST_TEST(Hex(AsBytes(exit.out)) == labels);
}

BOOST_AUTO_TEST_CASE(the_cpu_is_the_fast_one_and_outlives_a_faulty_driver) {
  BOOST_TEST(Contains(Ask(Labels(kCpuProvider), {"KILN_LOG=debug"}).err, "provider 0 ("));
  ExpectKnownLabels(Ask(Labels(kCpuProvider), Preloading("opencl") + Words{"SHIM_FAULT=zeros"}));
}

BOOST_AUTO_TEST_CASE(mistakes_have_libposts_codes) {
  const auto status = [&](const char* provider, const char* cost, const char* start,
                          const char* end) {
    return Ask({"labels", provider, cost, commitment, "-", start, end}).status;
  };
  constexpr int kNoInitializer = 100;
  BOOST_TEST(status("0", "16", "0", "9") == kNoInitializer);
  BOOST_TEST(status(kCpuProvider, "1000", "0", "9") == kNoInitializer);
  BOOST_TEST(status(kCpuProvider, "16", "0", "18446744073709551615") == 2);
  BOOST_TEST(status(kCpuProvider, "16", "11", "9") == 2);
  BOOST_TEST(status(kCpuProvider, "16", "10", "9") == 1);
}

BOOST_AUTO_TEST_CASE(verifying_names_the_first_wrong_label) {
  BOOST_TEST(Ask({"verify", path, "16"}).status == 3);
  Init();
  RemoveNonce();
  BOOST_TEST(Ask({"verify", path, "16"}).status == 0);
  BOOST_TEST(Ask({"verify", path, "32"}).out == "file 0, byte 0");
  BOOST_TEST(Ask({"verify", path + "\xff", "16"}).status == 2);
  Overwrite(File(1), 37, "junk");
  fs::remove(File(4));
  BOOST_TEST(Ask({"verify", path, "16"}).out == "file 1, byte 32");
  BOOST_TEST(Ask({"verify", path, "16", "2", "3"}).status == 0);
  BOOST_TEST(Ask({"verify", path, "16", "2", "4"}).status == 3);
}

BOOST_AUTO_TEST_SUITE_END()
