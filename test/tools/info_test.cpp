#include <re2/re2.h>

#include <set>

#include "support/process.hpp"
#include "support/vectors.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

Json Info(const Words& environment) {
  const Exit exit = Run("kiln-info", {"--json"}, environment);
  BOOST_TEST(exit.status == 0);
  BOOST_TEST(exit.err == "");
  return ParseJson(exit.out);
}

// Such as "opencl/cpu* host/cpu", where * is the default and + is CUDA's reach.
std::string Summary(const Json& info) {
  std::string summary;
  for (const Json& provider : info.at("providers")) {
    summary += fmt::format(" {}/{}{}{}", Text(provider.at("api")), Text(provider.at("type")),
                           provider.at("cuda") == true ? "+" : "",
                           provider.at("default") == true ? "*" : "");
  }
  return summary.substr(1);
}

// A report tunes, and the clock picks the winner. Other tests must not find that plan.
Words WithOwnCache(const fs::path& root) { return {"KILN_CACHE_DIR=" + (root / "cache").string()}; }

Words WithStandin() {
  return {fmt::format("LD_LIBRARY_PATH={0}/test/shims/standin:{0}/test/shims", KILN_BUILD_ROOT)};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(tool_info)

BOOST_AUTO_TEST_CASE(lists_providers_in_three_ways) {
  BOOST_TEST(Summary(Info({})) == "opencl/cpu* host/cpu");
  BOOST_TEST(Contains(Run("kiln-info", {"--list"}).out, "1  host   cpu   Host reference\n"));
  const std::string full = Run("kiln-info", {}).out;
  for (const char* part : {"(default)", "Allocation limit", "Compute units", "Driver", "Remedy"}) {
    BOOST_TEST(Contains(full, part));
  }
  BOOST_TEST(Run("kiln-info", {"--nonsense"}).status == 2);
}

BOOST_AUTO_TEST_CASE(no_driver_leaves_the_host_and_a_remedy_for_each_vendor) {
  const Json info = Info(WithoutOpenCl());
  BOOST_TEST(Summary(info) == "host/cpu*");
  for (const char* part : {"no OpenCL driver is installed", "nvidia-opencl-icd", "ROCm",
                           "intel-opencl-icd", "macOS", "pocl-opencl-icd"}) {
    BOOST_TEST(Contains(info.at("unavailable").dump(), part));
  }
}

BOOST_AUTO_TEST_CASE(an_empty_platform_is_explained) {
  const Json info = Info({"POCL_DEVICES=none"});
  BOOST_TEST(Summary(info) == "host/cpu*");
  BOOST_TEST(Contains(info.at("unavailable").dump(), "it has no devices"));
}

BOOST_AUTO_TEST_CASE(a_broken_platform_hides_no_other_and_its_name_stays_text) {
  const Words environment = Preloading("opencl") + Words{"SHIM_BROKEN_PLATFORM=1"};
  const Json info = Info(environment);
  BOOST_TEST(Summary(info) == "opencl/cpu* host/cpu");
  BOOST_TEST(Contains(info.at("unavailable").dump(), "clGetDeviceIDs failed with OpenCL error -6"));
  BOOST_TEST(Contains(Run("kiln-info", {}, environment).out, "Broken \\x1b[31m\\xff"));
}

BOOST_FIXTURE_TEST_CASE(drivers_that_do_not_load_are_named, TemporaryDirectory) {
  fs::copy("/etc/OpenCL/vendors/pocl.icd", root);
  WriteFile(root / "gone.icd", "libgone.so.1\n");
  WriteFile(root / "other.icd", "libm.so.6\n");
  const Json info = Info({"OCL_ICD_VENDORS=" + root.string()});
  BOOST_TEST(Summary(info) == "opencl/cpu* host/cpu");
  BOOST_TEST(Contains(info.at("unavailable").dump(), "libgone.so.1: cannot open"));
  BOOST_TEST(Contains(info.at("unavailable").dump(), "'libm.so.6' is not an OpenCL driver"));
}

BOOST_AUTO_TEST_CASE(the_self_test_fails_on_a_faulty_device_only) {
  const Exit sound = Run("kiln-info", {"--self-test"});
  BOOST_TEST(sound.status == 0);
  BOOST_TEST(sound.err == "");
  const Exit faulty =
      Run("kiln-info", {"--self-test", "--json"}, Preloading("opencl") + Words{"SHIM_FAULT=zeros"});
  BOOST_TEST(faulty.status == 1);
  BOOST_TEST(Text(ParseJson(faulty.out).at("providers").at(0).at("self_test")) == "failed");
  BOOST_TEST(Text(ParseJson(faulty.out).at("providers").at(1).at("self_test")) == "passed");
  BOOST_TEST(
      Contains(Run("kiln-info", {"--self-test"}, {"KILN_LOG=info"}).err, "kiln: info: provider 0"));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(tool_info_cuda)

BOOST_AUTO_TEST_CASE(a_card_that_only_cuda_reaches_is_a_provider) {
  const Json info = Info(WithStandin());
  BOOST_TEST(Summary(info) == "cuda/gpu+* opencl/cpu host/cpu");
  BOOST_TEST(Text(info.at("providers").at(0).at("pci_address")) == "0000:41:00.0");
}

BOOST_FIXTURE_TEST_CASE(the_scanner_uses_that_card, TemporaryDirectory) {
  WriteFile(root / "rules", "itself\titself\n");
  const Exit exit = Run("kiln-scan", {"--rules", root / "rules", root / "rules"}, WithStandin());
  BOOST_TEST(exit.status == 0);
  BOOST_TEST(exit.err == "");
  BOOST_TEST(Contains(exit.out, "itself"));
}

BOOST_FIXTURE_TEST_CASE(the_line_that_registers_nvidias_opencl_works, TemporaryDirectory) {
  // pocl stands in for NVIDIA's library.
  const std::string pocl(Trim(
      Run("sh", {"-c", "ldconfig -p | grep -om1 '/.*libpocl.so.*'"}, {"PATH=/sbin:/usr/bin:/bin"})
          .out));
  fs::create_symlink(pocl, root / "libnvidia-opencl.so.1");
  const Words container{"LD_LIBRARY_PATH=" + root.string(),
                        "OCL_ICD_VENDORS=" + (root / "it's $new").string()};
  const Json before = Info(container);
  BOOST_TEST(Summary(before) == "host/cpu*");
  for (const Json& entry : before.at("unavailable")) {
    if (Text(entry.at("name")) != "NVIDIA's OpenCL") continue;
    const std::string remedy = Text(entry.at("remedy"));
    BOOST_TEST(Run("sh", {"-c", remedy.substr(remedy.find("mkdir"))}, container).status == 0);
  }
  const Json after = Info(container);
  BOOST_TEST(before.dump().find("Portable Computing Language") == std::string::npos);
  BOOST_TEST(Contains(after.dump(), "Portable Computing Language"));
  BOOST_TEST(after.dump().find("no ICD file") == std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_card_that_both_reach_is_one_provider_with_both_kernels) {
  const Words both = Preloading("opencl") + WithStandin() + Words{"SHIM_GPU=1"};
  BOOST_TEST(Summary(Info(both)) == "opencl/gpu+* host/cpu");
  const Words bench{"post", "--provider=0", "--scrypt-n=2", "--rounds=1", "--seconds=0.01"};
  BOOST_TEST(Contains(Run("kiln-bench", bench, both).out, "(lane, "));
  BOOST_TEST(
      Contains(Run("kiln-bench", bench, both + Words{"KILN_VARIANT=cuda"}).out, "(cuda-lane, "));
}

BOOST_AUTO_TEST_CASE(a_cards_labels_are_set_beside_its_own_limits) {
  const Words bench{"post", "--provider=0,1", "--scrypt-n=2", "--rounds=1", "--seconds=0.01"};
  const std::string card = R"(labels .*x arithmetic, [\d.]+x bandwidth +\(.*lane.*\n)";
  const std::string limits = R"(arithmetic +2 +{} .*\({}\)\nbandwidth .*\n)";
  const std::string processor = R"(provider 1: .*\n.*\nlabels [^,]*x ceiling +\(.*\n)";
  const auto expect = [&](const Words& environment, const char* rate, const char* method) {
    const Exit exit = Run("kiln-bench", bench, environment);
    const std::string rows = card + fmt::format(fmt::runtime(limits), rate, method) + processor;
    BOOST_TEST(RE2::FullMatch(exit.out, "provider 0: .*\n.*\n" + rows), exit.out << exit.err);
    BOOST_TEST(exit.out.find("ceiling") > exit.out.find("provider 1"));
  };
  expect(Preloading("opencl") + Words{"SHIM_GPU=discrete"}, R"(\d+)", "mixes with no memory");
  // 64 lanes at 1.09 GHz make 128 million mixes of 545 operations, and a label takes four.
  expect(WithStandin(), "32000000", "calculated from the clock");
}

BOOST_AUTO_TEST_CASE(calls_of_a_given_size_are_timed_on_a_card_that_their_scratch_fills) {
  const Exit exit =
      Run("kiln-bench",
          {"post", "--provider=0", "--scrypt-n=128", "--size=2", "--rounds=1", "--seconds=0.01"},
          WithStandin() + Words{"STANDIN_FREE_MIB=32"});
  BOOST_TEST((exit.status == 0 && Contains(exit.out, "(2 a call)")), exit.err);
}

BOOST_AUTO_TEST_CASE(an_old_card_or_driver_leaves_it_to_opencl) {
  const Words both = Preloading("opencl") + WithStandin() + Words{"SHIM_GPU=1"};
  const Json old_card = Info(both + Words{"STANDIN_CAPABILITY=70"});
  BOOST_TEST(Summary(old_card) == "opencl/gpu* host/cpu");
  BOOST_TEST(Contains(old_card.at("unavailable").dump(), "is sm_70"));
  const Json old_driver = Info(both + Words{"STANDIN_VERSION=10020"});
  BOOST_TEST(Summary(old_driver) == "opencl/gpu* host/cpu");
  BOOST_TEST(Contains(old_driver.at("unavailable").dump(), "offers CUDA 10"));
}

BOOST_AUTO_TEST_CASE(a_card_with_little_free_memory_shrinks) {
  const Words short_of_memory = WithStandin() + Words{"STANDIN_FREE_MIB=40"};
  const Exit told = Run("kiln-info", {"--self-test"}, short_of_memory);
  BOOST_TEST((told.status == 0 && told.err.empty()), told.err);
  const Exit misled =
      Run("kiln-info", {"--self-test"}, short_of_memory + Words{"STANDIN_TOLD_MIB=256"});
  BOOST_TEST(misled.status == 0);
  BOOST_TEST(Contains(misled.err, "CUDA failed to allocate"));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(tool_bench_cuda)

BOOST_FIXTURE_TEST_CASE(a_report_has_every_family_through_both_apis, TemporaryDirectory) {
  const Exit exit =
      Run("kiln-bench",
          {"report", "--provider=0", "--rounds=1", "--seconds=0.001", "--scrypt-n=2", "--size=1000",
           "-o", root / "report"},
          Preloading("opencl") + WithStandin() + WithOwnCache(root) + Words{"SHIM_GPU=1"});
  BOOST_TEST(exit.status == 0, exit.err);
  const Json report = ParseJson(ReadFile(root / "report"));
  std::set<std::string> found;
  for (const char* family : {"optim", "scan", "trace", "commit", "transfers"}) {
    for (const Json& row : report.at(family))
      found.insert(row.value("api", "") + " " + family + " " + Text(row.at("kind")));
  }
  for (const std::string api : {"opencl ", "cuda "}) {
    for (const char* row :
         {"optim clip+step", "optim separate", "optim from host", "optim memcpy", "scan scan",
          "scan resident", "scan memcpy", "trace trace", "trace from host", "trace memcpy",
          "scan in pinned", "trace with wait", "commit commit", "commit open", "commit encode",
          "transfers write", "transfers read", "transfers pageable", "transfers pinned"}) {
      BOOST_TEST(found.contains(api + row), api << row);
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(tool_bench, TemporaryDirectory)

BOOST_AUTO_TEST_CASE(post_has_a_row_for_each_provider_the_ceiling_and_each_peer) {
  const Exit exit =
      Run("kiln-bench", {"post", "--json", "--rounds=3", "--seconds=0.02", "--scrypt-n=16",
                         "--against", fs::path(KILN_BUILD_ROOT) / "lib/libgpu-setup.so"});
  BOOST_TEST_REQUIRE(exit.status == 0, exit.err);
  std::string kinds;
  for (const Json& row : Cases(ParseJson(exit.out).at("results"))) {
    kinds += Text(row.at("kind")) + " ";
    BOOST_TEST(row.at("labels_per_second").get<double>() == row.at("rounds").at(1).get<double>());
  }
  BOOST_TEST(kinds == "labels labels ceiling peer peer ");
}

BOOST_AUTO_TEST_CASE(calls_of_a_given_size_are_timed) {
  const Exit exit = Run("kiln-bench", {"post", "--json", "--rounds=1", "--seconds=0.01",
                                       "--scrypt-n=16", "--size=1", "--provider=host"});
  BOOST_TEST_REQUIRE(exit.status == 0, exit.err);
  BOOST_TEST(Text(ParseJson(exit.out).at("results").at(0).at("detail")) == "1 a call");
}

BOOST_AUTO_TEST_CASE(the_chart_shows_the_manuals_table_with_names_as_text) {
  const fs::path source = KILN_SOURCE_ROOT;
  const auto chart = [&](const std::string& page) {
    return Run("python3", {source / "tools/chart.py"}, {}, page);
  };
  BOOST_TEST(
      (chart(ReadFile(source / "docs/benchmarks.md")).out == ReadFile(source / "docs/peers.svg")),
      "docs/peers.svg is out of date; tools/chart.py says how to draw it");
  const std::string svg =
      chart("| Work | Peer | Times as fast |\n|---|---|---|\n| <b>& | it | 1 to 10 |\n").out;
  for (const char* part : {">&lt;b&gt;&amp;<", ">1 to 10<", "width=\"180\""}) {
    BOOST_TEST(Contains(svg, part), part);
  }
  BOOST_TEST(Contains(chart("[]").err, "has no table"));
}

BOOST_AUTO_TEST_CASE(the_other_families_have_their_baselines) {
  const auto kinds = [](const Words& command) {
    const Exit exit = Run("kiln-bench", command + Words{"--json", "--rounds=1", "--seconds=0.001"});
    BOOST_TEST_REQUIRE(exit.status == 0, exit.err);
    std::string found;
    for (const Json& row : Cases(ParseJson(exit.out).at("results")))
      found += Text(row.at("kind")) + " ";
    return found;
  };
  BOOST_TEST(kinds({"optim", "--size=5000"}) == "clip+step stream ");
  BOOST_TEST(kinds({"transfers", "--size=50K"}) ==
             "write write pageable pinned read read pageable pinned ");
  BOOST_TEST(kinds({"scan", "--size=50K"}).starts_with("scan "));
  const std::string traces = kinds({"trace", "--size=100"});
  BOOST_TEST((traces.starts_with("trace copy fill+rows ") && traces.ends_with("trace reference ")));
}

BOOST_AUTO_TEST_CASE(a_first_run_says_once_that_it_compiles_and_the_next_does_not) {
  const Words bench{"trace", "--size=100", "--rounds=1", "--seconds=0.001"};
  const Words cold{"KILN_CACHE_DIR=" + root.string()};
  BOOST_TEST(Run("kiln-bench", bench, cold).compiling_notices == 1);
  BOOST_TEST(Run("kiln-bench", bench, cold).compiling_notices == 0);
}

BOOST_AUTO_TEST_CASE(the_table_names_the_device_once_and_gives_each_work_its_ratios) {
  const Exit exit = Run("kiln-bench", {"trace", "--size=100", "--rounds=1", "--seconds=0.001"});
  const std::string figures = R"(trace +100 +[\d.]+ +0% +[\d.]+x )";
  const std::string rearranged = figures + R"(copy, [\d.]+x SP1's design +\(.*\)\n)";
  const std::string computed = figures + R"(reference +\(.*\)\n)";
  const std::string table =
      fmt::format("provider 0: .*\n.*\n({}){{14}}({}){{2}}", rearranged, computed);
  BOOST_TEST(RE2::FullMatch(exit.out, table), exit.out);
}

BOOST_AUTO_TEST_CASE(bad_input) {
  BOOST_TEST(Contains(Run("kiln-bench", {"post", "--scrypt-n=16", "--against=libm.so.6"}).err,
                      "scryptPositions"));
  BOOST_TEST(Contains(Run("kiln-bench", {"post", "--scrypt-n=1000"}).err, "power of two"));
  BOOST_TEST(Contains(Run("kiln-bench", {"tune", "--provider=9"}).err, "no provider 9"));
}

BOOST_AUTO_TEST_CASE(a_report_covers_everything_and_survives_a_faulty_device) {
  const Exit exit = Run("kiln-bench",
                        {"report", "--rounds=1", "--seconds=0.01", "--scrypt-n=16", "--size=1000",
                         "-o", root / "report"},
                        Preloading("opencl") + WithOwnCache(root) + Words{"SHIM_FAULT=zeros"});
  BOOST_TEST(exit.status == 1);
  const Json report = ParseJson(ReadFile(root / "report"));
  BOOST_TEST(report.at("errors").size() == 1U);
  BOOST_TEST(Text(report.at("providers").at(1).at("self_test")) == "passed");
  BOOST_TEST(Contains(report.at("plans").dump(), "host"));
  BOOST_TEST(Contains(report.at("post").dump(), "ceiling"));
  BOOST_TEST(Contains(report.at("optim").dump(), "clip+step"));
  BOOST_TEST(Contains(report.at("postdata").dump(), "verify"));
}

BOOST_AUTO_TEST_SUITE_END()
