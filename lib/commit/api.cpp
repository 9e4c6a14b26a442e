// C entry points of kiln/commit.h.
#include <bit>

#include "commit/arguments.hpp"
#include "commit/calls.hpp"
#include "runtime/devices/lineup.hpp"

using namespace kiln;
using namespace kiln::impl;
using namespace kiln::impl::commit;

struct kiln_commit_tree : Tree {};

namespace {

// `is_root` says whether a row has led to the right root.
void Verify(const kiln_commit_opening* given, uint32_t log_height, uint64_t width,
            Permutation permutation, const std::function<bool(const Digest&)>& is_root) {
  const Opening opening = CheckedOpening(given, log_height, width, KILN_ERROR_MISMATCH);
  if (opening.rows.empty())
    Fail(KILN_ERROR_INVALID_ARGUMENT, "an opening of no rows shows nothing");
  std::vector<Digest> siblings(log_height);
  for (size_t i = 0; i < opening.rows.size(); ++i) {
    std::ranges::transform(
        opening.siblings.subspan(i * log_height, log_height), siblings.begin(),
        [](const kiln_commit_digest& digest) { return std::to_array(digest.words); });
    const std::span values = opening.values.subspan(i * width, width);
    const auto root = Climb(Hash(values, permutation), opening.rows[i], siblings, permutation);
    if (AreElements(values) && root && is_root(*root)) continue;
    Fail(KILN_ERROR_MISMATCH,
         "the opening of row {} is false, or the digest, sizes or permutation that it is held to "
         "are not the prover's",
         opening.rows[i]);
  }
}

}  // namespace

kiln_status kiln_commit(kiln_context* context, const kiln_commit_request* request,
                        kiln_commit_tree** tree) {
  return Guard([&] {
    kiln_commit_tree*& created = ClearedOutput(tree, "tree");
    const kiln_commit_request given = ReadStruct(request, "request");
    const Layout layout = CheckedLayout(given.layout);
    const Control control(ControlOf(given.control).get(), &ContextOf(context).control());
    LineupOf(context).RunUnlessTied(given.cells_buffer != nullptr, [&](Context& chosen) {
      Tree built = BuildTree(chosen, CheckedCodeword(chosen, given, layout), layout.permutation,
                             given.keep_codeword != 0, control);
      built.inner = layout.InnerOf(built.root);
      built.commitment = layout.CommitmentOf(built.inner);
      created = new kiln_commit_tree{std::move(built)};
    });
  });
}

kiln_status kiln_commit_build_tree(kiln_context* context, const kiln_commit_tree_request* request,
                                   kiln_commit_tree** tree) {
  return Guard([&] {
    kiln_commit_tree*& created = ClearedOutput(tree, "tree");
    const kiln_commit_tree_request given = ReadStruct(request, "request");
    const Permutation permutation = CheckedPermutation(given.permutation);
    const Control control(ControlOf(given.control).get(), &ContextOf(context).control());
    LineupOf(context).RunUnlessTied(given.cells_buffer != nullptr, [&](Context& chosen) {
      created = new kiln_commit_tree{
          BuildTree(chosen, CheckedCodeword(chosen, given), permutation, false, control)};
    });
  });
}

kiln_status kiln_commit_get_codeword_words(const kiln_commit_encode_request* request,
                                           uint64_t* words) {
  return Guard(
      [&] { Required(words, "words") = CheckedCodewordWords(ReadStruct(request, "request")); });
}

kiln_status kiln_commit_encode(kiln_context* context, const kiln_commit_encode_request* request) {
  return Guard([&] {
    const kiln_commit_encode_request given = ReadStruct(request, "request");
    const Control control(ControlOf(given.control).get(), &ContextOf(context).control());
    const bool has_buffers = given.cells_buffer != nullptr || given.output_buffer != nullptr;
    LineupOf(context).RunUnlessTied(has_buffers, [&](Context& chosen) {
      const Codeword codeword = CheckedCodeword(chosen, given);
      Encode(chosen, codeword, CheckedOutput(chosen, given, codeword), control);
    });
  });
}

void kiln_commit_destroy(kiln_commit_tree* tree) { Destroy(tree); }

kiln_status kiln_commit_get_info(const kiln_commit_tree* tree, kiln_commit_info* info) {
  return Guard([&] {
    const Tree& ours = Required(tree, "tree");
    const bool is_sp1 = ours.permutation == Permutation::kSp1;
    WriteStruct({.struct_size = 0,
                 .permutation = is_sp1 ? KILN_PERMUTATION_SP1 : KILN_PERMUTATION_PLONKY3,
                 .log_height = ours.codeword.log_rows,
                 .width = ours.codeword.cells.width,
                 .root = std::bit_cast<kiln_commit_digest>(ours.root),
                 .inner = std::bit_cast<kiln_commit_digest>(ours.inner),
                 .commitment = std::bit_cast<kiln_commit_digest>(ours.commitment)},
                info, "info");
  });
}

kiln_status kiln_commit_open(kiln_commit_tree* tree, const kiln_commit_opening* opening,
                             kiln_control* control) {
  return Guard([&] {
    const Tree& ours = Required(tree, "tree");
    const Opening wanted = CheckedOpening(opening, ours.codeword.log_rows,
                                          ours.codeword.cells.width, KILN_ERROR_INVALID_ARGUMENT);
    if (wanted.rows.empty()) return;
    const Opened opened =
        Open(ours, wanted.rows, Control(ControlOf(control).get(), &ours.context().control()));
    auto value = wanted.values.begin();
    auto sibling = wanted.siblings.begin();
    for (const OpenedRow& row : opened) {
      value = std::ranges::copy(row.values, value).out;
      for (const Digest& digest : row.siblings)
        *sibling++ = std::bit_cast<kiln_commit_digest>(digest);
    }
  });
}

kiln_status kiln_commit_verify(const kiln_commit_layout* layout,
                               const kiln_commit_digest* commitment,
                               const kiln_commit_opening* opening) {
  return Guard([&] {
    const Layout checked = CheckedLayout(layout);
    const auto expected = std::bit_cast<Digest>(Required(commitment, "commitment"));
    // Later rows need only lead to the same root as the first.
    std::optional<Digest> bound;
    Verify(opening, checked.log_rows(), checked.width(), checked.permutation,
           [&](const Digest& root) {
             if (!bound && checked.CommitmentOf(checked.InnerOf(root)) == expected) bound = root;
             return bound == root;
           });
  });
}

kiln_status kiln_commit_verify_root(const kiln_commit_info* info,
                                    const kiln_commit_opening* opening) {
  return Guard([&] {
    const kiln_commit_info given = ReadStruct(info, "info");
    CheckTreeShape(given.log_height, given.width);
    Verify(opening, given.log_height, given.width, CheckedPermutation(given.permutation),
           [&](const Digest& root) { return root == std::bit_cast<Digest>(given.root); });
  });
}
