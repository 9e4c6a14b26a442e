// What the calls refuse, what a tree keeps, and what a verifier accepts.
#include <future>
#include <thread>

#include "commit/committing.hpp"
#include "commit/hashing.hpp"
#include "koalabear/field.hpp"
#include "runtime/opencl/bindings.hpp"
#include "shims/opencl_faults.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct Committed : FeltDevice {
  explicit Committed(const std::string& variant = VariantUnderTest()) : FeltDevice{Open(variant)} {}

  [[nodiscard]] kiln_status TryLayout(const Tables& other) const {
    return StatusOf([&] { CommitTo(context.get(), other, buffer); });
  }

  Tables tables{.s = 4, .b = 2, .m = 5, .list = {{30, 4}, {0, 7}, {19, 2}}};
  Felts cells = Generated("f", tables.cells(), 9);
  UniqueBuffer buffer = Holding(cells);
  UniqueCommitTree tree = CommitTo(context.get(), tables, buffer);
  kiln_commit_info info = InfoOf(tree);
  OpenedRows opened{tree, {5, 62}};
};

struct CommittedOnHost : Committed {
  CommittedOnHost() : Committed("host") {}
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(commit_calls, Committed)

BOOST_AUTO_TEST_CASE(impossible_layouts_are_refused_before_any_work) {
  constexpr uint64_t kMost = uint64_t{1} << 30;
  const std::vector<std::pair<Tables, std::string>> refused{
      {{4, 2, 5, {}}, "the layout has 0 tables"},
      {{4, 2, 5, {{0, 3}, {8, 0}}}, "the tables have no cells"},
      {{23, 2, 5, {{1, 1}}}, "log_stacking_height is 23 and log_blowup 2"},
      {{~0U, 2, 5, {{1, 1}}}, "a sum of at most 24"},
      {{4, 2, 31, {{1, 1}}}, "log_max_rows is 31"},
      {{4, 2, 5, {{1, 1}, {33, 1}}}, "table 1 has 33 rows"},
      {{4, 2, 5, {{1, 1}, {0, KILN_TRACE_PRIME}}}, "table 1 has 2130706433 columns"},
      {{4, 2, 30, {20, {kMost, kMost}}}, "the tables stack into"},
      {{4, 2, 5, {{1, 1}}, 2}, "permutation is 2"},
      {{4, 2, 5, {{32, 5}}}, "do not fit in a buffer"}};
  Inject({});
  for (const auto& [layout, message] : refused)
    EXPECT_FAILURE(TryLayout(layout), kInvalid, message);
  cells.pop_back();
  EXPECT_FAILURE(StatusOf([&] { CommitTo(context.get(), tables, cells); }), kInvalid,
                 "157 cells were given, where the sizes call for 158");
  BOOST_TEST(CallsSeen().launches == 0U);
}

BOOST_AUTO_TEST_CASE(impossible_encodings_and_trees_are_refused) {
  const auto encode = [&](kiln_commit_encode_request request, uint64_t offset = 0) {
    request.output_buffer = buffer.get();
    request.output_offset = offset;
    return kiln_commit_encode(context.get(), &request);
  };
  EXPECT_FAILURE(encode(EncodeRequest(24, 1, 1, buffer)), kInvalid, "log_height is 24 and");
  EXPECT_FAILURE(encode(EncodeRequest(2, 1, 0, buffer)), kInvalid, "width is 0");
  EXPECT_FAILURE(encode(EncodeRequest(2, 1, 2, buffer), 7), kInvalid, "overlap");
  EXPECT_FAILURE(encode(EncodeRequest(2, 1, 2, buffer), 143), kInvalid, "do not fit");
  EXPECT_FAILURE(encode(EncodeRequest(2, 1, 2, cells)), kInvalid, "158 cells were given");
  EXPECT_FAILURE(StatusOf([&] { TreeOver(context.get(), 31, 1, buffer); }), kInvalid,
                 "log_height is 31");
  EXPECT_FAILURE(StatusOf([&] { TreeOver(context.get(), 1, ~0ULL, buffer); }), kInvalid,
                 "width is");
  BOOST_TEST((Contents(buffer, cells.size()) == cells));
}

BOOST_AUTO_TEST_CASE(a_bad_opening_is_refused_and_an_empty_one_does_nothing) {
  EXPECT_FAILURE(StatusOf([&] { OpenedRows(tree, {1, 64}); }), kInvalid, "there is no row 64");
  opened.values.pop_back();
  const kiln_commit_opening opening = opened.opening();
  EXPECT_FAILURE(kiln_commit_open(tree.get(), &opening, nullptr), kInvalid,
                 "has 10 values and 6 siblings");
  EXPECT_FAILURE(kiln_commit_open(nullptr, &opening, nullptr), kInvalid, "tree is null");
  BOOST_TEST(OpenedRows(tree, {}).values.empty());
}

BOOST_AUTO_TEST_CASE(changed_cells_are_the_clients_fault_and_a_copy_or_a_codeword_is_safe) {
  const UniqueCommitTree kept = CommitTo(context.get(), tables, buffer, true);
  const UniqueCommitTree copied = CommitTo(context.get(), tables, cells);
  const UniqueCommitTree bare = TreeOver(context.get(), 3, 4, buffer);
  const Felts original = cells;
  // More than three faults would have dropped the device.
  for (const uint32_t word : {0U, 1U, 2U, 3U, original[21] + KILN_TRACE_PRIME}) {
    cells[21] = word;
    WriteBuffer(buffer.get(), std::span(cells));
    const char* const message = word >= KILN_TRACE_PRIME ? "cell" : "leave their buffer unchanged";
    EXPECT_FAILURE(StatusOf([&] { OpenedRows(tree, opened.rows); }), kInvalid, message);
    EXPECT_FAILURE(StatusOf([&] { OpenedRows(bare, {5}); }), kInvalid, message);
  }
  BOOST_TEST((OpenedRows(kept, opened.rows) == opened));
  BOOST_TEST((OpenedRows(copied, opened.rows) == opened));
  WriteBuffer(buffer.get(), std::span(original));
  BOOST_TEST((OpenedRows(tree, opened.rows) == opened));
}

BOOST_AUTO_TEST_CASE(a_tree_outlives_its_context_and_buffer_and_serves_threads) {
  context.reset();
  buffer.reset();
  auto other = std::async(std::launch::async, [&] { return OpenedRows(tree, opened.rows); });
  BOOST_TEST((OpenedRows(tree, opened.rows) == opened));
  BOOST_TEST((other.get() == opened));
}

BOOST_AUTO_TEST_CASE(a_cancelled_call_gives_no_tree) {
  const UniqueControl control = MakeControl();
  kiln_control_cancel(control.get());
  const kiln_commit_layout layout = tables.layout();
  auto request = CellsAt(cells).NewRequest<kiln_commit_request>();
  request.layout = &layout;
  request.control = control.get();
  kiln_commit_tree* made = tree.get();
  BOOST_TEST(kiln_commit(context.get(), &request, &made) == KILN_ERROR_CANCELLED);
  BOOST_TEST(made == nullptr);
  const kiln_commit_opening opening = opened.opening();
  BOOST_TEST(kiln_commit_open(tree.get(), &opening, control.get()) == KILN_ERROR_CANCELLED);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(commit_clients_memory, Committed)

BOOST_AUTO_TEST_CASE(cells_that_the_host_may_not_read_are_checked_too) {
  cl_command_queue queue = nullptr;
  Check(kiln_context_get_queue(context.get(), &queue));
  const cl::Buffer memory(cl::CommandQueue(queue, true).getInfo<CL_QUEUE_CONTEXT>(),
                          CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS | CL_MEM_COPY_HOST_PTR,
                          4 * cells.size(), cells.data());
  const UniqueCommitTree other =
      CommitTo(context.get(), tables, WrapBuffer(context.get(), memory()));
  BOOST_TEST((OpenedRows(other, opened.rows) == opened));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(commit_verifying, CommittedOnHost)

BOOST_AUTO_TEST_CASE(any_changed_word_is_refused_even_if_it_is_the_same_element) {
  for (Felts* const words : {&opened.values, &opened.siblings}) {
    for (uint32_t& word : *words) {
      for (const uint32_t change : {1U, KILN_TRACE_PRIME}) {
        word += change;
        BOOST_TEST(opened.Verify(tables, info.commitment) == KILN_ERROR_MISMATCH);
        BOOST_TEST(opened.VerifyRoot(info) == KILN_ERROR_MISMATCH);
        word -= change;
      }
    }
  }
  BOOST_TEST(opened.Verify(tables, info.commitment) == KILN_OK);
  opened.rows[1] = 63;
  EXPECT_FAILURE(opened.Verify(tables, info.commitment), KILN_ERROR_MISMATCH, "row 63");
  opened.rows[1] = 62 + 64;
  EXPECT_FAILURE(opened.Verify(tables, info.commitment), KILN_ERROR_MISMATCH,
                 "there is no row 126");
  opened.rows.pop_back();
  EXPECT_FAILURE(opened.Verify(tables, info.commitment), KILN_ERROR_MISMATCH, "for its 1 rows");
}

// Verifying these rows takes 3 million permutations.
BOOST_AUTO_TEST_CASE(the_check_of_a_large_opening_can_be_cancelled) {
  const UniqueCommitTree wide = TreeOver(context.get(), 0, 512, Felts(512));
  opened.rows.assign(50'000, 0);
  opened.values.resize(512 * opened.rows.size());
  opened.siblings.clear();
  const kiln_commit_opening opening = opened.opening();
  const UniqueControl control = MakeControl();
  const std::jthread cancelling([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    kiln_control_cancel(control.get());
  });
  BOOST_TEST(kiln_commit_open(wide.get(), &opening, control.get()) == KILN_ERROR_CANCELLED);
}

BOOST_AUTO_TEST_CASE(another_layout_of_the_same_cells_is_refused) {
  const std::vector<Tables> others{{4, 2, 6, tables.list},
                                   {4, 2, 5, {{30, 4}, {19, 2}}},
                                   {4, 2, 5, {{19, 2}, {0, 7}, {30, 4}}},
                                   {4, 2, 5, tables.list, KILN_PERMUTATION_PLONKY3}};
  for (const Tables& other : others)
    BOOST_TEST(opened.Verify(other, info.commitment) == KILN_ERROR_MISMATCH);
  BOOST_TEST(opened.Verify(tables, info.root) == KILN_ERROR_MISMATCH);
  EXPECT_FAILURE(OpenedRows(tree, {}).Verify(tables, info.commitment), kInvalid, "no rows");
}

// These are canonical values, from the compress proof in SP1's shrink_input.bin.
BOOST_AUTO_TEST_CASE(a_real_proofs_root_leads_to_its_commitment) {
  const auto words = [](commit::Digest digest) {
    for (uint32_t& word : digest) word = koalabear::FromCanonical(word);
    return digest;
  };
  commit::Layout layout{.log_stacking_height = 20, .log_blowup = 2, .log_max_rows = 21};
  layout.tables = {{592384, 3},   {795264, 12}, {492320, 1}, {661984, 8},
                   {158368, 179}, {224608, 15}, {16, 1},     {1087808, 5}};
  layout.cells = (52 << 20) - 261392;
  const commit::Digest root = words({0x5b305922, 0x2b2624de, 0x084d9b94, 0x388346be, 0x203bd9ae,
                                     0x2bcbae57, 0x5d8e4f76, 0x7c73e3fc});
  BOOST_TEST(HexOf(layout.CommitmentOf(layout.InnerOf(root))) ==
             HexOf(words({0x1476d5ac, 0x1df7f8be, 0x7569e9c1, 0x6ca73592, 0x2c970544, 0x72a6a33d,
                          0x510feea2, 0x5e800fca})));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(commit_memory, FeltDevice)

BOOST_AUTO_TEST_CASE(a_full_core_shard_needs_less_than_its_traces_again) {
  const Tables tables{.s = 21, .b = 2, .m = 22, .list = {{1 << 22, 96}}};
  const UniqueBuffer cells = NewBuffer(context.get(), 4 * tables.cells());
  WriteBuffer(cells.get(), std::span<const uint32_t>(Generated("f", tables.cells(), 1)));
  const uint64_t before = CallsSeen().allocated;
  const UniqueCommitTree tree = CommitTo(context.get(), tables, cells);
  OpenedRows opened(tree, {1, 3'000'000, 5'000'000, 8'000'000});
  BOOST_TEST(opened.Verify(tables, InfoOf(tree).commitment) == KILN_OK);
  const uint64_t mebibytes = (CallsSeen().allocated - before) >> 20;
  BOOST_TEST(mebibytes >= 512U, "the tree alone has 512 MiB, and not " << mebibytes);
  BOOST_TEST(mebibytes <= 800U);
}

BOOST_AUTO_TEST_SUITE_END()
