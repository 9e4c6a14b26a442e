// Shapes that have no known answer, held against the host and against the definitions.
#include <numeric>
#include <random>

#include "commit/committing.hpp"
#include "commit/reference.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct Comparing : FeltDevice {
  // The cells begin `offset` words into their buffer, and words that are no elements surround them.
  void ExpectHostsCommitment(const Tables& tables, const Felts& cells, uint32_t offset,
                             bool keeps_codeword) {
    BOOST_TEST_INFO_SCOPE("s " << tables.s << ", b " << tables.b << ", " << cells.size()
                               << " cells");
    Felts surrounded(offset + cells.size() + 20, kPoison);
    std::ranges::copy(cells, surrounded.begin() + offset);
    const UniqueBuffer buffer = Holding(surrounded);
    const UniqueCommitTree tree = CommitTo(context.get(), tables, {buffer, offset}, keeps_codeword);
    const UniqueCommitTree expected = CommitTo(host.get(), tables, cells, !keeps_codeword);
    BOOST_TEST(HexOf(InfoOf(tree).commitment.words) == HexOf(InfoOf(expected).commitment.words));

    const uint64_t last = (uint64_t{1} << (tables.s + tables.b)) - 1;
    const std::vector<uint64_t> rows{last, random() & last, 0, last};
    OpenedRows opened(tree, rows);
    BOOST_TEST((opened == OpenedRows(expected, rows)));
    BOOST_TEST(opened.Verify(tables, InfoOf(expected).commitment) == KILN_OK);
    BOOST_TEST((Contents(buffer, surrounded.size()) == surrounded));
  }

  // From a buffer to a poisoned one, each at an odd offset.
  [[nodiscard]] Felts EncodedInBuffers(uint32_t s, uint32_t b, Felts cells) const {
    const uint64_t width = cells.size() >> s;
    cells.insert(cells.begin(), kPoison);
    const UniqueBuffer input = Holding(cells);
    const size_t size = (width << (s + b)) + 4;
    const UniqueBuffer output = Holding(Felts(size, kPoison));
    kiln_commit_encode_request request = EncodeRequest(s, b, width, {input, 1});
    request.output_buffer = output.get();
    request.output_offset = 3;
    Check(kiln_commit_encode(context.get(), &request));
    const Felts all = Contents(output, size);
    BOOST_TEST((all[2] == kPoison && all.back() == kPoison));
    return {all.begin() + 3, all.end() - 1};
  }

  uint32_t Below(uint64_t limit) { return static_cast<uint32_t>(random() % limit); }

  UniqueContext host = Open("host");
  std::mt19937_64 random{1};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(commit_properties, Comparing)

BOOST_AUTO_TEST_CASE(random_layouts_agree_with_the_host) {
  for (uint32_t i = 0; i < 42; ++i) {
    const uint32_t s = i % 14;
    Tables tables{.s = s, .b = Below(s < 10 ? 4 : 2), .m = 1 + Below(s + 2), .list = {{1, 1}}};
    tables.permutation = Below(2);
    const uint64_t wanted = uint64_t{Below(s < 10 ? 30 : 10)} << s;
    while (tables.cells() < wanted) {
      tables.list.push_back(
          {Below((uint64_t{1} << tables.m) + 1), Below(2 + (wanted >> tables.m) / 2)});
    }
    ExpectHostsCommitment(tables, Generated("f", tables.cells(), 1 + i), Below(20), Below(2) == 0);
  }
}

BOOST_AUTO_TEST_CASE(words_at_the_ends_of_the_field_agree_with_the_host) {
  constexpr std::array<uint32_t, 6> kEnds{
      0, 1, 0xffffff, 0x1000000, KILN_TRACE_PRIME - 2, KILN_TRACE_PRIME - 1};
  Felts cells(size_t{16} << 10);
  for (uint32_t& cell : cells) cell = kEnds.at(Below(kEnds.size()));
  for (const uint32_t permutation : {KILN_PERMUTATION_SP1, KILN_PERMUTATION_PLONKY3}) {
    BOOST_TEST(HexOf(InfoOf(TreeOver(context.get(), 10, 16, cells, permutation)).root.words) ==
               HexOf(InfoOf(TreeOver(host.get(), 10, 16, cells, permutation)).root.words));
  }
}

// The second has more blocks than one, although its columns are short.
BOOST_AUTO_TEST_CASE(a_codeword_has_the_values_of_its_polynomials) {
  for (const auto [s, b] : {std::array{13U, 0U}, {3U, 17U}, {0U, 0U}, {17U, 1U}}) {
    const Felts cells = Generated("f", uint64_t{2} << s, 7);
    const Felts codeword = EncodedInBuffers(s, b, cells);
    for (int sample = 0; sample < 50; ++sample) {
      const uint64_t word = Below(codeword.size());
      const std::span column = std::span(cells).subspan(word >> (s + b) << s, uint64_t{1} << s);
      BOOST_TEST(codeword[word] == commit::Evaluate(column, word % (uint64_t{1} << (s + b))));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_commitment_is_the_tree_over_the_encoding) {
  for (const auto [s, width] : {std::array{0U, 1U}, {2U, 25U}, {11U, 10U}}) {
    const Felts cells = Generated("f", uint64_t{width} << s, 3);
    const Tables tables{.s = s, .b = 1, .m = s, .list = {{uint64_t{1} << s, width}}};
    const UniqueCommitTree whole = CommitTo(context.get(), tables, cells);
    const Felts codeword = EncodedInBuffers(s, 1, cells);
    const UniqueCommitTree tree = TreeOver(context.get(), s + 1, width, Holding(codeword));
    BOOST_TEST(HexOf(InfoOf(tree).root.words) == HexOf(InfoOf(whole).root.words));
    BOOST_TEST(HexOf(InfoOf(tree).commitment.words) == std::string(64, '0'));

    std::vector<uint64_t> rows(std::min(2U << s, 70U));
    std::iota(rows.rbegin(), rows.rend(), 0);
    OpenedRows opened(tree, rows);
    BOOST_TEST((opened == OpenedRows(whole, rows)));
    BOOST_TEST(opened.values.back() == codeword[uint64_t{width - 1} << (s + 1)]);
    BOOST_TEST(opened.VerifyRoot(InfoOf(whole)) == KILN_OK);
  }
}

BOOST_AUTO_TEST_CASE(the_first_word_that_is_no_element_is_named) {
  for (const uint32_t s : {2U, 12U}) {
    const uint64_t count = uint64_t{10} << s;
    const Tables tables{.s = s, .b = 0, .m = 20, .list = {{count, 1}}};
    for (const uint64_t bad : {uint64_t{0}, count / 2 + 1, count - 1}) {
      Felts cells = Generated("f", count, 5);
      cells.back() = ~0U;
      cells[bad] = KILN_TRACE_PRIME;
      const UniqueBuffer buffer = Holding(cells);
      const std::string message = fmt::format("cell {} is 0x7f000001", bad);
      EXPECT_FAILURE(StatusOf([&] { CommitTo(context.get(), tables, buffer); }), kInvalid, message);
      EXPECT_FAILURE(StatusOf([&] { TreeOver(context.get(), s, 10, cells); }), kInvalid, message);
      EXPECT_FAILURE(StatusOf([&] { Encoded(context.get(), EncodeRequest(s, 1, 10, cells)); }),
                     kInvalid, message);
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(commit_geometry, Comparing)

BOOST_AUTO_TEST_CASE(short_columns_and_runs_stay_in_bounds) {
  ExpectHostsCommitment({.s = 2, .b = 1, .m = 6, .list = {{37, 1}}}, Generated("f", 37, 1), 1,
                        false);
  ExpectHostsCommitment({.s = 5, .b = 1, .m = 6, .list = {{50, 1}}}, Generated("f", 50, 1), 0,
                        true);
}

BOOST_AUTO_TEST_CASE(a_pass_stays_in_bounds) {
  const Felts cells = Generated("f", 1 << 12, 1);
  BOOST_TEST(
      (EncodedInBuffers(12, 0, cells) == Encoded(host.get(), EncodeRequest(12, 0, 1, cells))));
}

BOOST_AUTO_TEST_SUITE_END()
