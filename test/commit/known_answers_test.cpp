// Against the answers of SP1's and Plonky3's own code.
#include "commit/committing.hpp"
#include "commit/family.hpp"
#include "koalabear/field.hpp"
#include "runtime/devices/lineup.hpp"
#include "runtime/faults/calls.hpp"
#include "runtime/work/workspace.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

Felts WordsOf(const std::string& hex) {
  Felts words;
  for (size_t i = 0; i < hex.size(); i += 8)
    words.push_back(static_cast<uint32_t>(std::stoul(hex.substr(i, 8), nullptr, 16)));
  return words;
}

Felts InputOf(const Json& c, uint64_t count) {
  if (c.contains("seed")) return Generated("f", count, c.at("seed"));
  return Felts(count, WordsOf(c.at("fill")).at(0));
}

// Other vectors may have no case of this size, and then the bundled ones stand in.
std::vector<Json> CasesOfSize(const char* section, bool is_large) {
  std::vector<Json> cases;
  for (const Json& vectors : {Vectors("commit.json"), BundledVectors("commit.json")}) {
    for (const Json& c : vectors.at(section)) {
      if (c.value("large", false) == is_large) cases.push_back(c);
    }
    if (!cases.empty()) break;
  }
  BOOST_TEST_REQUIRE(!cases.empty());
  return cases;
}

struct CommitAnswers : FeltDevice {
  void ExpectEncodings(bool is_large) const {
    for (const Json& c : CasesOfSize("encode", is_large)) {
      BOOST_TEST_INFO_SCOPE(c.dump());
      const uint32_t s = c.at("log_size");
      const uint64_t width = c.at("columns");
      const UniqueBuffer cells = Holding(InputOf(c, width << s));
      const Felts codeword =
          Encoded(context.get(), EncodeRequest(s, c.at("log_blowup"), width, cells));
      BOOST_TEST(HexOf(std::span(codeword).first(Text(c.at("first")).size() / 8)) ==
                 Text(c.at("first")));
      BOOST_TEST(Fnv1a(codeword) == Text(c.at("fnv1a64")));
    }
  }

  void ExpectCommitment(const Json& c, bool keeps_codeword) const {
    BOOST_TEST_INFO_SCOPE(Text(c.at("name")) << (keeps_codeword ? ", kept" : ""));
    Tables tables{.s = c.at("s"), .b = c.at("b"), .m = c.at("m"), .list = {}};
    for (const Json& table : c.at("tables")) tables.list.push_back({table.at(0), table.at(1)});
    const UniqueBuffer cells = Holding(InputOf(c, tables.cells()));
    const UniqueCommitTree tree = CommitTo(context.get(), tables, cells, keeps_codeword);
    const kiln_commit_info info = InfoOf(tree);
    BOOST_TEST(info.width == Number(c.at("W")));
    BOOST_TEST(HexOf(info.root.words) == Text(c.at("root")));
    BOOST_TEST(HexOf(info.inner.words) == Text(c.at("inner")));
    BOOST_TEST(HexOf(info.commitment.words) == Text(c.at("commitment")));

    std::vector<uint64_t> rows;
    std::string values;
    std::string siblings;
    for (const Json& opening : Cases(c.at("openings"))) {
      rows.push_back(opening.at("row"));
      values += Text(opening.at("values"));
      for (const Json& sibling : opening.at("siblings")) siblings += Text(sibling);
    }
    OpenedRows opened(tree, rows);
    BOOST_TEST(HexOf(opened.values) == values);
    BOOST_TEST(HexOf(opened.siblings) == siblings);
    BOOST_TEST(opened.Verify(tables, info.commitment) == KILN_OK);
  }

  // No call shows a bare permutation, but a device's root of two chosen leaves is half of one.
  void ExpectPermutation(const Felts& input, const Felts& expected,
                         koalabear::Permutation permutation) const {
    koalabear::State state;
    std::ranges::copy(input, state.begin());
    Permute(state, permutation);
    BOOST_TEST(HexOf(state) == HexOf(expected));

    Context& device = ContextOf(context.get());
    if (device.queues_on_host()) return;
    Felts nodes(16);
    nodes.insert(nodes.end(), input.begin(), input.end());
    Workspace tree;
    Workspace constants;
    RunOnce(device, commit::kFamily, device.control(), [&] {
      Queue& queue = device.queue();
      const LoadedProgram& kernels = ProgramOf(device, commit::kFamily);
      queue.LaunchSigned(kernels.program, "compress_level", {1, kernels.group_size},
                         {&tree.Upload<uint32_t>(queue, nodes), 1U,
                          &constants.Upload(queue, koalabear::ConstantsForKernels()),
                          permutation == koalabear::Permutation::kPlonky3 ? 1U : 0U},
                         1);
      queue.Download(*tree.get(), 0, std::as_writable_bytes(std::span(nodes)));
    });
    BOOST_TEST(HexOf(std::span(nodes).subspan(8, 8)) == HexOf(std::span(expected).first(8)));
  }
};

Felts InMontgomeryForm(const Json& numbers) {
  Felts words;
  for (const Json& number : numbers) words.push_back(koalabear::FromCanonical(number));
  return words;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(commit_known_answers, CommitAnswers)

BOOST_AUTO_TEST_CASE(sp1s_permutation) {
  for (const Json& c : Cases(Vectors("commit.json").at("permutation"))) {
    BOOST_TEST(HexOf(InputOf(c, 16)) == Text(c.at("input")));
    ExpectPermutation(InputOf(c, 16), WordsOf(c.at("expected")), koalabear::Permutation::kSp1);
  }
}

BOOST_AUTO_TEST_CASE(plonky3s_permutation_and_roots) {
  const Json vectors = BundledVectors("commit-plonky3.json");
  const Json& published = vectors.at("permutation");
  ExpectPermutation(InMontgomeryForm(published.at("input")),
                    InMontgomeryForm(published.at("expected")), koalabear::Permutation::kPlonky3);
  for (const Json& c : Cases(vectors.at("roots"))) {
    const uint32_t s = c.at("s");
    const Tables tables{.s = s,
                        .b = c.at("b"),
                        .m = s,
                        .list = {{uint64_t{1} << s, c.at("W")}},
                        .permutation = KILN_PERMUTATION_PLONKY3};
    const UniqueCommitTree tree = CommitTo(context.get(), tables, InputOf(c, tables.cells()));
    BOOST_TEST(HexOf(InfoOf(tree).root.words) == Text(c.at("root")));
  }
}

BOOST_AUTO_TEST_CASE(encodings) { ExpectEncodings(false); }

BOOST_AUTO_TEST_CASE(commitments) {
  for (const Json& c : CasesOfSize("commit", false)) {
    ExpectCommitment(c, false);
    ExpectCommitment(c, true);
  }
}

BOOST_AUTO_TEST_CASE(self_test) {
  BOOST_CHECK_NO_THROW(TestThoroughly(ContextOf(context.get()), commit::kFamily));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(commit_large_answers, CommitAnswers)

BOOST_AUTO_TEST_CASE(encodings) { ExpectEncodings(true); }

BOOST_AUTO_TEST_CASE(commitments) {
  bool keeps_codeword = false;
  for (const Json& c : CasesOfSize("commit", true)) {
    ExpectCommitment(c, keeps_codeword);
    keeps_codeword = !keeps_codeword;
  }
}

BOOST_AUTO_TEST_SUITE_END()
