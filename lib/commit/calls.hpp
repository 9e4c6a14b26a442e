// Committing, encoding and opening on a context. Each waits, checks its result, and repeats faulty
// work.
#pragma once

#include "commit/job.hpp"

namespace kiln::impl::commit {

struct Tree {
  [[nodiscard]] Context& context() const { return *owner; }

  std::shared_ptr<Context> owner{};
  Codeword codeword{};
  bool has_clients_cells = false;  // The client may then change them, against the rules.
  MemoryView nodes{};
  Permutation permutation = Permutation::kSp1;
  Digest root{};
  Digest inner{};
  Digest commitment{};
};

// The cells and the output may be in the host's memory, or in buffers.
void Encode(Context& context, const Codeword& codeword, const MemoryView& output,
            const Control& control);

// This leaves `inner` and `commitment` as zeros.
Tree BuildTree(Context& context, const Codeword& codeword, Permutation permutation,
               bool keeps_codeword, const Control& control);

// The rows must be the tree's, and there must be some.
Opened Open(const Tree& tree, std::span<const uint64_t> rows, const Control& control);

}  // namespace kiln::impl::commit
