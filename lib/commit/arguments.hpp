// Converts the caller's requests to the library's. An error names the field that is wrong.
#pragma once

#include "commit/job.hpp"
#include "core/abi.hpp"

// NOLINTBEGIN(bugprone-sizeof-expression): some of these fields are pointers.
KILN_RELEASED_UP_TO(kiln_commit_layout, table_count);
KILN_RELEASED_UP_TO(kiln_commit_request, control);
KILN_RELEASED_UP_TO(kiln_commit_info, commitment);
KILN_RELEASED_UP_TO(kiln_commit_opening, sibling_count);
KILN_RELEASED_UP_TO(kiln_commit_encode_request, control);
KILN_RELEASED_UP_TO(kiln_commit_tree_request, control);
// NOLINTEND(bugprone-sizeof-expression)

namespace kiln::impl::commit {

Layout CheckedLayout(const kiln_commit_layout* layout);
Permutation CheckedPermutation(uint32_t permutation);
void CheckTreeShape(uint32_t log_height, uint64_t width);
uint64_t CheckedCodewordWords(const kiln_commit_encode_request& request);

Codeword CheckedCodeword(const Context& context, const kiln_commit_request& request,
                         const Layout& layout);
Codeword CheckedCodeword(const Context& context, const kiln_commit_encode_request& request);
Codeword CheckedCodeword(const Context& context, const kiln_commit_tree_request& request);
MemoryView CheckedOutput(const Context& context, const kiln_commit_encode_request& request,
                         const Codeword& codeword);

struct Opening {
  std::span<const uint64_t> rows;
  std::span<uint32_t> values;
  std::span<kiln_commit_digest> siblings;
};

// One that does not fit a tree of this shape fails with the status `misfit`.
Opening CheckedOpening(const kiln_commit_opening* opening, uint32_t log_height, uint64_t width,
                       kiln_status misfit);

}  // namespace kiln::impl::commit
