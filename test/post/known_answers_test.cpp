#include "post/reference.hpp"
#include "support/dataset.hpp"
#include "support/vectors.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

// A slow driver that claims many lanes would spend minutes checking them all.
kiln_context_options WithMemoryAllowed() {
  auto options = Sized<kiln_context_options>();
  const char* const mebibytes = std::getenv("KILN_TEST_SCRATCH_MIB");
  if (mebibytes != nullptr) options.memory_limit = std::stoull(mebibytes) << 20;
  return options;
}

struct Known {
  // Takes id (or commitment), salt, n and difficulty from the case.
  kiln_post_request Request(const Json& known, uint64_t count, uint32_t bits) {
    kiln_post_request request = LabelRequest(Number(known.at("n")), count, bits, labels);
    CopyHex(known.at(known.contains("id") ? "id" : "commitment"), request.id);
    if (known.contains("salt")) CopyHex(known.at("salt"), request.salt);
    if (known.contains("difficulty")) CopyHex(known.at("difficulty"), request.difficulty);
    return request;
  }

  kiln_post_result Run(const kiln_post_request& request, uint64_t first, uint64_t count) const {
    auto result = Sized<kiln_post_result>();
    Check(kiln_post_range(context.get(), &request, first, first + count - 1, &result));
    return result;
  }

  void ComputeLabels(const Json& known) {
    const uint64_t count = Number(known.at("count"));
    Run(Request(known, count, known.at("bits")), Number(known.at("start")), count);
  }

  kiln_post_result Search(const Json& known, uint32_t search, uint64_t first, uint64_t count) {
    kiln_post_request request = Request(known, 0, 0);
    request.labels = nullptr;
    request.search = search;
    return Run(request, first, count);
  }

  UniqueContext context = Open(VariantUnderTest(), WithMemoryAllowed());
  Json vectors = LabelVectors();
  Bytes labels;
};

Json Published(const std::string& name) {
  for (const Json& known : Cases(PostdataVectors().at("published"))) {
    if (known.at("name") == name) return known;
  }
  throw std::runtime_error("no published case " + name);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(post_known_answers, Known)

BOOST_AUTO_TEST_CASE(stages_of_the_reference) {
  using post::Reference;
  const Json& stages = vectors.at("stages");
  const auto hex = [](const post::Block& x) {
    return Hex(std::bit_cast<std::array<uint8_t, 128>>(x));
  };
  post::Password password{};
  CopyHex(stages.at("password"), password);
  const post::Block expanded = Reference::Expand(password);
  BOOST_TEST(hex(expanded) == Text(stages.at("after_first_pbkdf2")));
  const post::Block mixed = Reference(stages.at("n").get<uint32_t>()).Romix(expanded);
  BOOST_TEST(hex(mixed) == Text(stages.at("after_romix")));
  BOOST_TEST(Hex(Reference::Compress(password, mixed)) == Text(stages.at("hash")));
}

BOOST_AUTO_TEST_CASE(labels_of_every_width) {
  for (const Json& known : Cases(vectors.at("labels"))) {
    ComputeLabels(known);
    BOOST_TEST(Hex(labels) == Text(known.at("output")));
  }
}

BOOST_AUTO_TEST_CASE(digests_of_long_ranges) {
  for (const Json& known : Cases(vectors.at("digests"))) {
    ComputeLabels(known);
    BOOST_TEST(Sha256(labels) == Text(known.at("sha256")));
  }
}

BOOST_AUTO_TEST_CASE(proofs_of_work) {
  for (const Json& known : Cases(vectors.at("pow"))) {
    const uint64_t start = Number(known.at("start"));
    const uint64_t end = start + Number(known.at("count"));
    uint64_t next = start;
    for (const Json& solution : known.at("solutions")) {
      const kiln_post_result first = Search(known, KILN_POST_SEARCH_FIRST, next, end - next);
      BOOST_TEST_REQUIRE(first.position == Number(solution));
      BOOST_TEST(first.computed == first.position - next + 1);
      next = first.position + 1;
    }
    if (next != end)
      BOOST_TEST(Search(known, KILN_POST_SEARCH_FIRST, next, end - next).found == 0U);

    const kiln_post_result smallest = Search(known, KILN_POST_SEARCH_SMALLEST, start, end - start);
    BOOST_TEST(smallest.found == (known.at("solutions").empty() ? 0U : 1U));
    if (smallest.found == 0) continue;
    BOOST_TEST(smallest.position == Number(known.at("smallest_index")));
    BOOST_TEST(Hex(smallest.hash) == Text(known.at("smallest_hash")));
  }
}

BOOST_AUTO_TEST_CASE(dumps_that_users_published) {
  for (const Json& known : Cases(vectors.at("field_reports").at("cases"))) {
    Run(Request(known, 8, 128), 0, 8);
    BOOST_TEST(Hex(labels) == Text(known.at("first_128_bytes_of_postdata_0")));
  }
}

BOOST_AUTO_TEST_CASE(a_list_of_positions_across_32_bits) {
  const Json known = PostdataVectors().at("derived").at("wide_indexes");
  std::vector<uint64_t> positions;
  std::string expected;
  for (const auto& output : known.at("outputs32").items()) {
    positions.push_back(std::stoull(output.key()));
    expected += Text(output.value());
  }
  const kiln_post_request request = Request(known, positions.size(), 256);
  Check(kiln_post_list(context.get(), &request, positions.data(), positions.size(), nullptr));
  BOOST_TEST(Hex(labels) == expected);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(post_long_known_answers, Known)

BOOST_AUTO_TEST_CASE(the_proof_of_work_in_gpu_posts_ci) {
  const Json& known = vectors.at("upstream_ci_pow");
  const kiln_post_result result = Search(known, KILN_POST_SEARCH_FIRST, 0, UINT64_MAX);
  BOOST_TEST(result.position == Number(known.at("first_solution")));
}

BOOST_AUTO_TEST_CASE(the_nonce_in_postclis_tests) {
  const Json known = Published("n32_nonce");
  const uint64_t start = Number(known.at("start"));
  const auto result =
      Search(known, KILN_POST_SEARCH_SMALLEST, start, Number(known.at("end")) - start + 1);
  BOOST_TEST(result.position == Number(known.at("nonce")));
}

BOOST_AUTO_TEST_CASE(directories) {
  for (const char* name : {"small", "mainnet_n", "nonce_past_the_data"}) {
    Dataset data(name);
    kiln_context* const device = context.get();
    kiln_postdata_options options = data.Options();
    options.contexts = &device;
    Check(kiln_postdata_init(&options));
    data.ExpectKnownData();
  }
}

BOOST_AUTO_TEST_SUITE_END()
