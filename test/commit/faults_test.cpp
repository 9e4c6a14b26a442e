// Kernels that run and sign, but are wrong. test/runtime has devices that break down.
#include "commit/committing.hpp"
#include "shims/opencl_faults.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct Output {
  const char* kernel;
  size_t argument;
  size_t first_word;
};

// What each kernel writes. The report begins with two words that the host has written.
constexpr std::array<Output, 7> kOutputs{{{"transform_pass", 4, 0},
                                          {"finish_tiles", 4, 0},
                                          {"finish_tiles", 16, 0},
                                          {"finish_tiles", 17, 0},
                                          {"compress_level", 0, 0},
                                          {"gather_values", 7, 2},
                                          {"gather_paths", 2, 2}}};

struct Spoiling : FeltDevice {
  ~Spoiling() { Inject({}); }

  // A new context has no faults to its name. Its first call takes the self-test.
  UniqueCommitTree StartAfresh() {
    Inject({});
    context = Open(VariantUnderTest());
    return CommitTo(context.get(), tables, cells);
  }

  // Every word becomes another element, after each of the next launches.
  void Spoil(const Output& output, uint32_t launches) {
    strikes_left = launches;
    SpoilAfter(output.kernel, output.argument, [this, output](std::span<uint32_t> words, auto) {
      if (strikes_left == 0) return;
      --strikes_left;
      for (uint32_t& word : words.subspan(output.first_word)) word = (word / 2) % KILN_TRACE_PRIME;
    });
  }

  Tables tables{.s = 12, .b = 0, .m = 12, .list = {{4096, 9}}};
  Felts cells = Generated("f", tables.cells(), 4);
  uint32_t strikes_left = 0;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(commit_faults, Spoiling)

BOOST_AUTO_TEST_CASE(a_kernel_that_stays_wrong_gives_no_commitment) {
  for (const Output& output : kOutputs) {
    BOOST_TEST_INFO_SCOPE(output.kernel << ", argument " << output.argument);
    StartAfresh();
    Spoil(output, ~0U);
    EXPECT_FAILURE(StatusOf([&] { CommitTo(context.get(), tables, cells); }), KILN_ERROR_DEVICE,
                   "of a commitment wrong");
  }
}

// With one column, the sample cannot miss it.
BOOST_AUTO_TEST_CASE(work_that_is_wrong_once_is_repeated) {
  tables.list = {{4096, 1}};
  cells.resize(4096);
  const Felts codeword = Encoded(Open("host").get(), EncodeRequest(12, 0, 1, cells));
  for (const Output& output : kOutputs) {
    BOOST_TEST_INFO_SCOPE(output.kernel << ", argument " << output.argument);
    const kiln_commit_info right = InfoOf(StartAfresh());
    Spoil(output, 1);
    BOOST_TEST(HexOf(InfoOf(CommitTo(context.get(), tables, cells)).root.words) ==
               HexOf(right.root.words));
    BOOST_TEST(strikes_left == 0U);
    Spoil(output, 1);
    BOOST_TEST((Encoded(context.get(), EncodeRequest(12, 0, 1, cells)) == codeword));
  }
}

BOOST_AUTO_TEST_CASE(a_wrong_opening_is_the_devices_fault_although_the_cells_are_the_clients) {
  for (const Output& output : {kOutputs[0], kOutputs[1], kOutputs[5], kOutputs[6]}) {
    BOOST_TEST_INFO_SCOPE(output.kernel);
    StartAfresh();
    const UniqueCommitTree tree = CommitTo(context.get(), tables, Holding(cells));
    const OpenedRows right(tree, {77});
    Spoil(output, 1);
    BOOST_TEST((OpenedRows(tree, {77}) == right));
    Spoil(output, ~0U);
    EXPECT_FAILURE(StatusOf([&] { OpenedRows(tree, {77}); }), KILN_ERROR_DEVICE, "got row 77");
  }
}

BOOST_AUTO_TEST_CASE(a_device_that_rejects_valid_cells_is_blamed) {
  for (const uint32_t column : {3U, 9U}) {
    StartAfresh();
    SpoilAfter("gather_paths", 2, [=](std::span<uint32_t> report, auto) { report[0] = column; });
    EXPECT_FAILURE(StatusOf([&] { CommitTo(context.get(), tables, cells); }), KILN_ERROR_DEVICE,
                   "rejects cells that are valid");
  }
}

BOOST_AUTO_TEST_CASE(a_bad_word_in_kilns_own_copy_of_the_cells_is_the_devices_fault) {
  const UniqueCommitTree tree = StartAfresh();
  const auto spoil_last_cell_once = [&] {
    strikes_left = 1;
    SpoilAfter("transform_pass", 0, [&](std::span<uint32_t> copy, auto) {
      if (std::exchange(strikes_left, 0) != 0) copy.back() |= 1U << 31;
    });
  };
  spoil_last_cell_once();
  BOOST_TEST(HexOf(InfoOf(CommitTo(context.get(), tables, cells)).root.words) ==
             HexOf(InfoOf(tree).root.words));
  spoil_last_cell_once();
  EXPECT_FAILURE(StatusOf([&] { OpenedRows(tree, {1}); }), KILN_ERROR_DEVICE, "rejects cells");
}

BOOST_AUTO_TEST_SUITE_END()
