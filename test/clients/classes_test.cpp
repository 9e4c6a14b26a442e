// The C++ API.
#include <atomic>

#include "kiln/kiln.hpp"
#include "support/dataset.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct WithContext {
  Context context{OpenClProvider()};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(classes, WithContext)

BOOST_AUTO_TEST_CASE(contexts_take_names) {
  BOOST_TEST(Context().provider() == kiln_provider_default());
  BOOST_TEST(Context("host").provider() == HostProvider());
  BOOST_TEST(SelectProviders("all") == std::vector<uint32_t>{OpenClProvider()});
  BOOST_CHECK_THROW(Context("gpu"), Failure);
}

BOOST_AUTO_TEST_CASE(a_matrix_has_no_row_beyond_its_height) {
  const trace::Matrix matrix{.width = 2, .height = 2, .words = {1, 2, 3, 4}};
  BOOST_TEST(matrix.at(0, 1) == 3U);
  BOOST_CHECK_THROW(std::ignore = matrix.at(2, 0), std::out_of_range);
}

BOOST_AUTO_TEST_CASE(buffers_count_in_elements_and_outlive_their_context) {
  const Buffer buffer(Context(HostProvider()), std::vector<uint16_t>{1, 2, 3});
  buffer.Write(std::array<uint16_t, 1>{7}, 2);
  BOOST_TEST(buffer.Read() == (std::vector<uint16_t>{1, 2, 7}));
  BOOST_CHECK_THROW(buffer.Write(std::array<uint16_t, 1>{7}, uint64_t{1} << 63), Failure);
  BOOST_CHECK_THROW(Buffer<float>(context, uint64_t{1} << 62), Failure);
}

BOOST_AUTO_TEST_CASE(a_context_logs_to_a_function) {
  std::atomic<int> lines = 0;
  const Context logging(OpenClProvider(), {.log = [&](auto... /*line*/) { ++lines; }});
  BOOST_TEST(post::Generator(logging, {.n = 4}).Prepare().labels_in_flight != 0U);
  BOOST_TEST(lines != 0);
}

BOOST_AUTO_TEST_CASE(labels_and_searches) {
  const Bytes hashes = HostHashes(16, 300);
  const post::Generator generator(context, {.n = 16, .label_bits = 256});
  BOOST_TEST(generator.Labels(0, 299) == hashes);
  BOOST_TEST(generator.LabelsAt(std::array<uint64_t, 1>{1}) == Bytes(&hashes[32], &hashes[64]));
  uint64_t first = 0;
  while (hashes.at(32 * first) >= 8) ++first;
  BOOST_TEST(generator.Search(0, 299, {8}).value_or(post::Solution{}).position == first);
  BOOST_TEST(!generator.Search(0, 299, {}).has_value());
  BOOST_CHECK_THROW(std::ignore = generator.Labels(5, 4), Failure);
}

BOOST_AUTO_TEST_CASE(a_callbacks_exception_ends_the_call_and_reaches_the_caller) {
  const post::Generator generator(
      context, {.n = 16, .progress = [](auto... /*counts*/) { throw std::range_error("enough"); }});
  BOOST_CHECK_THROW(std::ignore = generator.Search(0, UINT64_MAX, {}), std::range_error);
}

BOOST_AUTO_TEST_CASE(training) {
  const Buffer weights(context, std::vector<float>{1, 2});
  const Buffer gradients(context, std::vector<float>{3, -4});
  const optim::Gradients all(context, {gradients});
  BOOST_TEST(all.Norm(optim::NormKind::kL1) == 7);
  all.Scale(2);
  const optim::Optimizer optimizer(context, {optim::NewTensor(context, weights, gradients)});
  const optim::Group by_a_quarter{.lr = 0.25, .beta1 = 0, .beta2 = 0, .eps = 0, .weight_decay = 0};
  optimizer.Step(by_a_quarter, optim::Clipping{.max_norm = 100});
  BOOST_TEST(optimizer.State().norm == 10);
  optim::AdamW(context, optim::NewTensor(context, weights, gradients), by_a_quarter, 1);
  BOOST_TEST(weights.Read() == (std::vector<float>{0.5, 2.5}));
  BOOST_TEST(all.Clip({.max_norm = 0}) == 10);
  BOOST_TEST(all.Norm() == 0);
}

BOOST_AUTO_TEST_CASE(finding_and_replacing) {
  const scan::Session session(context, scan::Rules({"a+b", "k(e)y"}));
  const std::vector<scan::Span> spans = session.Find({"-", "key aab"});
  BOOST_TEST_REQUIRE(spans.size() == 2U);
  BOOST_TEST(
      (spans[1].region == 1 && spans[1].pattern == 0 && spans[1].start == 4 && spans[1].end == 7));
  BOOST_TEST(session.Groups(1, "a key").at(1).start == 3U);
  BOOST_TEST(session.Replace({"-", "key aab"}, {"1", "2"})[1] == "2 1");
  const Buffer<char> resident(context, std::string_view("a key"));
  BOOST_TEST(session.Replace(resident, std::array<uint64_t, 1>{0}, "*").haystack == "a *");

  std::string output;
  scan::Finder finder(session, "*", [&](std::string_view part) { output += part; });
  BOOST_TEST(finder.Write("a ke") == 2U);
  finder.Write("y");
  finder.Finish();
  BOOST_TEST(output == "a *");
  scan::Finder failing(
      session, [](std::span<const scan::Span> /*spans*/) { throw std::range_error("mine"); });
  BOOST_CHECK_THROW(failing.Write("key "), std::range_error);
}

BOOST_AUTO_TEST_CASE(scanning) {
  using Matches = std::vector<scan::Match>;
  const scan::Session session(context, scan::Rules({"a+b", "key"}));
  BOOST_TEST((session.Scan({"aab key", "", "key"}) == Matches{{0, 0}, {0, 1}, {2, 1}}));
  BOOST_TEST((session.Scan(std::vector<std::string>{"x", "ab"}) == Matches{{1, 0}}));
  try {
    const scan::Rules rules({"fine", "a(?=b)"});
    BOOST_FAIL("a look-ahead was accepted");
  } catch (const scan::RefusedPatterns& refused) {
    BOOST_TEST(refused.refusals.at(0).pattern == 1U);
    BOOST_TEST(refused.refusals.at(0).column == 2U);
  }
}

BOOST_AUTO_TEST_CASE(a_stream_moves_between_providers_in_mid_match) {
  const scan::Rules rules({"<[a-z]*>", "^x", "never"});
  const std::array sessions{scan::Session(context, rules),
                            scan::Session(Context(HostProvider()), rules)};
  scan::Stream stream(sessions[0]);
  size_t moves = 0;
  for (const char* piece : {"-<a", "x", "c", ">"}) {
    stream.Write(piece);
    stream.MoveTo(sessions.at(++moves % 2));
  }
  BOOST_TEST((stream.Finish() == std::vector<scan::Match>{{0, 0}}));
  BOOST_CHECK_THROW(stream.MoveTo(scan::Session(context, scan::Rules({"other"}))), Failure);
}

BOOST_AUTO_TEST_CASE(traces) {
  const trace::Generator alu(context, trace::Chip::kBaseAlu, trace::Part::kMain,
                             {.fixed_height = 2});
  const std::vector<kiln_trace_base_alu_event> events{{.out = 7, .in1 = 3, .in2 = 4}};
  BOOST_TEST(alu.Generate(events).at(0, 2) == 4U);
  const Buffer<kiln_felt> output(context, 7);
  BOOST_TEST(alu.GenerateInto(Buffer(context, events), output, 1).width == 3U);
  BOOST_TEST(output.Read() == (std::vector<kiln_felt>{0, 7, 0, 3, 0, 4, 0}));
  BOOST_CHECK_THROW(std::ignore = alu.Generate(std::vector<kiln_trace_ext_alu_event>(1)), Failure);
}

BOOST_AUTO_TEST_CASE(commitments) {
  using namespace kiln::commit;
  const Layout layout{.stage = {.log_stacking_height = 1, .log_blowup = 2, .log_max_rows = 2},
                      .tables = {{.height = 4, .width = 1}},
                      .permutation = Permutation::kPlonky3};
  const std::vector<kiln_felt> cells{1, 2, 3, 4};
  const Tree tree = Commit(context, layout, cells, {.keep_codeword = true});
  Opening opening = tree.Open({0, 1});
  BOOST_TEST(opening.values ==
             (std::vector<kiln_felt>{3, 7, KILN_TRACE_PRIME - 1, KILN_TRACE_PRIME - 1}));
  Verify(layout, tree.commitment(), opening);

  const Encoder encoder(context, {.log_height = 1, .width = 2}, 2);
  const Buffer<kiln_felt> codeword(context, 17);
  encoder.EncodeInto(Buffer(context, cells), codeword, 1);
  BOOST_TEST(encoder.Encode(cells).back() == codeword.Read().back());
  const Digest root = BuildTree(context, tree.shape(), {codeword, 1}, layout.permutation).root();
  VerifyRoot(tree.shape(), root, opening, layout.permutation);
  ++opening.values[0];
  BOOST_CHECK_THROW(Verify(layout, tree.commitment(), opening), Failure);
  BOOST_CHECK_THROW(std::ignore = Encoder(context, {1, 2}, 99).Encode(cells), Failure);
}

BOOST_FIXTURE_TEST_CASE(directories, Dataset) {
  const postdata::Directory directory(path);
  directory.Init({.node_id = postdata::ParseId(Hex(node_id)),
                  .commitment_atx_id = postdata::ParseId(Hex(commitment_atx_id)),
                  .units = units,
                  .labels_per_unit = labels_per_unit,
                  .max_file_size = max_file_size,
                  .scrypt_n = n});
  ExpectKnownData();
  BOOST_TEST(directory.Inspect().is_complete());
  fs::remove(File(2));
  std::string named;
  BOOST_TEST(
      !directory.Verify(1, 0, {.finding = [&](const auto& finding) { named = finding.name; }})
           .passed());
  BOOST_TEST(named == "postdata_2.bin");
  BOOST_TEST(directory.Verify(1, 0, {.repair = true}).passed());
  const Control control;
  WriteFile(File(0), std::string(fs::file_size(File(0)), 'x'));
  const postdata::Verification cancelled = directory.Verify(
      100, 0,
      {.repair = true, .control = control, .finding = [&](const auto&) { control.Cancel(); }});
  BOOST_TEST(cancelled.labels_checked != 0U);
  BOOST_TEST((cancelled.failure && cancelled.failure->status() == KILN_ERROR_CANCELLED));
  directory.Reset();
  BOOST_CHECK_THROW(std::ignore = directory.Verify(1, 0), Failure);
}

BOOST_AUTO_TEST_SUITE_END()
