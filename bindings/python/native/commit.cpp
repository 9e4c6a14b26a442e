// SP1's commitments.
#include <nanobind/stl/array.h>

#include "long_call.hpp"

namespace kiln::python {
namespace {

using namespace commit;

// The values are the stage's three logarithms, the permutation, and each table's height and width.
using LayoutValues =
    std::tuple<std::array<uint32_t, 3>, uint32_t, std::vector<std::array<uint64_t, 2>>>;

Layout LayoutOf(const LayoutValues& values) {
  const auto& [stage, permutation, tables] = values;
  Layout layout{.stage = std::bit_cast<Stage>(stage), .permutation = Permutation{permutation}};
  for (const auto [height, width] : tables)
    layout.tables.push_back({.height = height, .width = width});
  return layout;
}

// The rows, their values, and the words of their siblings.
template <typename Word>
using OpeningArrays = std::tuple<Flat<const uint64_t>, Flat<Word>, Flat<Word>>;

template <typename Word>
kiln_commit_opening OpeningOf(const OpeningArrays<Word>& arrays) {
  const auto& [rows, values, siblings] = arrays;
  return {
      .struct_size = sizeof(kiln_commit_opening),
      .rows = rows.data(),
      .row_count = rows.size(),
      .values = const_cast<kiln_felt*>(values.data()),
      .value_count = values.size(),
      .siblings = reinterpret_cast<kiln_commit_digest*>(const_cast<kiln_felt*>(siblings.data())),
      .sibling_count = siblings.size() / Digest().size()};
}

// Runs a call of the C API that makes a tree, so that Ctrl-C can stop it.
Tree MakeTree(const auto& make, const Device& device, auto request) {
  LongCall call;
  request.control = call.control();
  UniqueCommitTree tree;
  call.Run([&] { tree = detail::Create<UniqueCommitTree>(make, device.context.get(), &request); });
  return Tree(std::move(tree));
}

Tree CommitToCells(const Device& device, const LayoutValues& values,
                   const Flat<const uint32_t>& cells, bool keeps_codeword) {
  const Layout layout = LayoutOf(values);
  const kiln_commit_layout given = layout.get();
  auto request = Cells(SpanOf(cells)).NewRequest<kiln_commit_request>();
  request.layout = &given;
  request.keep_codeword = keeps_codeword ? 1 : 0;
  return MakeTree(kiln_commit, device, request);
}

Tree TreeOverCells(const Device& device, uint32_t log_height, uint64_t width, uint32_t permutation,
                   const Flat<const uint32_t>& cells) {
  auto request = Cells(SpanOf(cells)).NewRequest<kiln_commit_tree_request>();
  request.log_height = log_height;
  request.width = width;
  request.permutation = permutation;
  return MakeTree(kiln_commit_build_tree, device, request);
}

// The values are the log of the height, the log of the blow-up, and the width.
using EncodingValues = std::tuple<uint32_t, uint32_t, uint64_t>;

kiln_commit_encode_request EncodingOf(const EncodingValues& values, const Cells& cells) {
  auto request = cells.NewRequest<kiln_commit_encode_request>();
  std::tie(request.log_height, request.log_blowup, request.width) = values;
  return request;
}

uint64_t CodewordWords(const EncodingValues& values) {
  const kiln_commit_encode_request request = EncodingOf(values, std::span<const kiln_felt>());
  uint64_t words = 0;
  Check(kiln_commit_get_codeword_words(&request, &words));
  return words;
}

void EncodeCells(const Device& device, const EncodingValues& values,
                 const Flat<const uint32_t>& cells, const Flat<uint32_t>& codeword) {
  LongCall call;
  kiln_commit_encode_request request = EncodingOf(values, SpanOf(cells));
  request.output = codeword.data();
  request.output_words = codeword.size();
  request.control = call.control();
  call.Run([&] { Check(kiln_commit_encode(device.context.get(), &request)); });
}

void OpenRows(const Tree& tree, const OpeningArrays<uint32_t>& arrays) {
  LongCall call;
  const kiln_commit_opening opening = OpeningOf(arrays);
  call.Run([&] { Check(kiln_commit_open(tree.get(), &opening, call.control())); });
}

void VerifyCommitment(const LayoutValues& values, const Digest& commitment,
                      const OpeningArrays<const uint32_t>& arrays) {
  const Layout layout = LayoutOf(values);
  const kiln_commit_layout given = layout.get();
  const auto digest = std::bit_cast<kiln_commit_digest>(commitment);
  const kiln_commit_opening opening = OpeningOf(arrays);
  Check(kiln_commit_verify(&given, &digest, &opening));
}

void VerifyTreesRoot(uint32_t log_height, uint64_t width, uint32_t permutation, const Digest& root,
                     const OpeningArrays<const uint32_t>& arrays) {
  auto info = Sized<kiln_commit_info>();
  info.permutation = permutation;
  info.log_height = log_height;
  info.width = width;
  info.root = std::bit_cast<kiln_commit_digest>(root);
  const kiln_commit_opening opening = OpeningOf(arrays);
  Check(kiln_commit_verify_root(&info, &opening));
}

}  // namespace

void DefineCommit(nb::module_& module) {
  nb::class_<Tree>(module, "Tree")
      .def("root", &Tree::root)
      .def("inner", &Tree::inner)
      .def("commitment", &Tree::commitment)
      .def("log_height", [](const Tree& tree) { return tree.shape().log_height; })
      .def("width", [](const Tree& tree) { return tree.shape().width; })
      .def("open", OpenRows);
  module.def("commit", CommitToCells);
  module.def("build_tree", TreeOverCells);
  module.def("codeword_words", CodewordWords);
  module.def("encode", EncodeCells);
  module.def("verify_commitment", VerifyCommitment, WithoutGil());
  module.def("verify_root", VerifyTreesRoot, WithoutGil());
}

}  // namespace kiln::python
