// SP1's commitments: the classes for commit.h.
//
//   const kiln::commit::Layout layout{.stage = kiln::commit::kCore, .tables = {{height, width}}};
//   const kiln::commit::Tree tree = kiln::commit::Commit(context, layout, traces);
//   kiln::commit::Verify(layout, tree.commitment(), tree.Open({7, 1000}));
#pragma once

#include <array>
#include <bit>

#include "kiln/commit.h"
#include "kiln/context.hpp"

namespace kiln::commit {

enum class Permutation : uint32_t {
  kSp1 = KILN_PERMUTATION_SP1,
  kPlonky3 = KILN_PERMUTATION_PLONKY3
};

using Digest = std::array<kiln_felt, 8>;
using Table = kiln_commit_table;

struct Stage {
  uint32_t log_stacking_height;
  uint32_t log_blowup;
  uint32_t log_max_rows;
};

// Those of SP1's prover.
inline constexpr Stage kCore{.log_stacking_height = 21, .log_blowup = 2, .log_max_rows = 22};
inline constexpr Stage kRecursion{.log_stacking_height = 20, .log_blowup = 2, .log_max_rows = 21};
inline constexpr Stage kShrink{.log_stacking_height = 18, .log_blowup = 3, .log_max_rows = 19};

// What the prover and the verifier agree on.
struct Layout {
  // The result refers to `tables`.
  [[nodiscard]] kiln_commit_layout get() const {
    return {.struct_size = sizeof(kiln_commit_layout),
            .log_stacking_height = stage.log_stacking_height,
            .log_blowup = stage.log_blowup,
            .log_max_rows = stage.log_max_rows,
            .permutation = static_cast<uint32_t>(permutation),
            .tables = tables.data(),
            .table_count = tables.size()};
  }

  Stage stage = kCore;
  std::vector<Table> tables{};
  Permutation permutation = Permutation::kSp1;
};

// Refers to words in host memory, or to those of a buffer from an offset on.
class Cells {
 public:
  Cells(std::span<const kiln_felt> words) : words_(words) {}
  Cells(const std::vector<kiln_felt>& words) : words_(words) {}
  Cells(const Buffer<kiln_felt>& buffer, uint64_t offset = 0)
      : buffer_(buffer.get()), offset_(offset) {}

  template <typename Request>
  [[nodiscard]] Request NewRequest() const {
    auto request = Sized<Request>();
    request.cells = words_.data();
    request.cell_count = words_.size();
    request.cells_buffer = buffer_;
    request.cells_offset = offset_;
    return request;
  }

 private:
  std::span<const kiln_felt> words_;
  kiln_buffer* buffer_ = nullptr;
  uint64_t offset_ = 0;
};

// Columns of 2^log_height words, one after another.
struct Shape {
  uint32_t log_height;
  uint64_t width;
};

struct Opening {
  // The result refers to the vectors.
  [[nodiscard]] kiln_commit_opening get() const {
    return {.struct_size = sizeof(kiln_commit_opening),
            .rows = rows.data(),
            .row_count = rows.size(),
            .values = const_cast<kiln_felt*>(values.data()),
            .value_count = values.size(),
            .siblings = const_cast<kiln_commit_digest*>(siblings.data()),
            .sibling_count = siblings.size()};
  }

  std::vector<uint64_t> rows;
  std::vector<kiln_felt> values;             // Row after row.
  std::vector<kiln_commit_digest> siblings;  // Row after row, each from its leaf up.
};

// Commit and BuildTree make one. Unless it keeps its codeword, leave cells that are in a buffer
// unchanged until its last opening.
class Tree {
 public:
  explicit Tree(UniqueCommitTree handle) : handle_(std::move(handle)) {
    Check(kiln_commit_get_info(get(), &info_));
  }

  [[nodiscard]] Digest root() const { return std::to_array(info_.root.words); }
  [[nodiscard]] Digest inner() const { return std::to_array(info_.inner.words); }
  [[nodiscard]] Digest commitment() const { return std::to_array(info_.commitment.words); }
  [[nodiscard]] Shape shape() const {
    return {.log_height = info_.log_height, .width = info_.width};
  }

  [[nodiscard]] Opening Open(const std::vector<uint64_t>& rows) const {
    Opening opening{.rows = rows,
                    .values = std::vector<kiln_felt>(rows.size() * info_.width),
                    .siblings = std::vector<kiln_commit_digest>(rows.size() * info_.log_height)};
    const kiln_commit_opening request = opening.get();
    Check(kiln_commit_open(get(), &request, nullptr));
    return opening;
  }

  [[nodiscard]] kiln_commit_tree* get() const { return handle_.get(); }

 private:
  std::shared_ptr<kiln_commit_tree> handle_;
  kiln_commit_info info_ = Sized<kiln_commit_info>();
};

struct Settings {
  bool keep_codeword = false;  // Makes openings cheap, for 2^log_blowup times the cells' memory.
};

inline Tree Commit(const Context& context, const Layout& layout, const Cells& cells,
                   const Settings& settings = {}) {
  const kiln_commit_layout given = layout.get();
  auto request = cells.NewRequest<kiln_commit_request>();
  request.layout = &given;
  request.keep_codeword = settings.keep_codeword ? 1 : 0;
  return Tree(kiln::detail::Create<UniqueCommitTree>(kiln_commit, context.get(), &request));
}

// The tree over the rows as they are. Its inner() and commitment() are zeros.
inline Tree BuildTree(const Context& context, Shape shape, const Cells& cells,
                      Permutation permutation = Permutation::kSp1) {
  auto request = cells.NewRequest<kiln_commit_tree_request>();
  request.log_height = shape.log_height;
  request.width = shape.width;
  request.permutation = static_cast<uint32_t>(permutation);
  return Tree(
      kiln::detail::Create<UniqueCommitTree>(kiln_commit_build_tree, context.get(), &request));
}

// Each column of coefficients gives 2^log_blowup times as many values, in bit-reversed order.
class Encoder {
 public:
  Encoder(Context context, Shape shape, uint32_t log_blowup)
      : context_(std::move(context)), shape_(shape), log_blowup_(log_blowup) {}

  [[nodiscard]] std::vector<kiln_felt> Encode(const Cells& cells) const {
    kiln_commit_encode_request request = RequestFor(cells);
    uint64_t words = 0;
    Check(kiln_commit_get_codeword_words(&request, &words));
    std::vector<kiln_felt> codeword(words);
    request.output = codeword.data();
    request.output_words = words;
    Check(kiln_commit_encode(context_.get(), &request));
    return codeword;
  }

  void EncodeInto(const Cells& cells, const Buffer<kiln_felt>& output, uint64_t offset = 0) const {
    kiln_commit_encode_request request = RequestFor(cells);
    request.output_buffer = output.get();
    request.output_offset = offset;
    Check(kiln_commit_encode(context_.get(), &request));
  }

 private:
  [[nodiscard]] kiln_commit_encode_request RequestFor(const Cells& cells) const {
    auto request = cells.NewRequest<kiln_commit_encode_request>();
    request.log_height = shape_.log_height;
    request.width = shape_.width;
    request.log_blowup = log_blowup_;
    return request;
  }

  Context context_;
  Shape shape_;
  uint32_t log_blowup_;
};

// These two throw unless every row is what was committed to.
inline void Verify(const Layout& layout, const Digest& commitment, const Opening& opening) {
  const kiln_commit_layout given = layout.get();
  const auto digest = std::bit_cast<kiln_commit_digest>(commitment);
  const kiln_commit_opening rows = opening.get();
  Check(kiln_commit_verify(&given, &digest, &rows));
}

inline void VerifyRoot(Shape shape, const Digest& root, const Opening& opening,
                       Permutation permutation = Permutation::kSp1) {
  auto info = Sized<kiln_commit_info>();
  info.permutation = static_cast<uint32_t>(permutation);
  info.log_height = shape.log_height;
  info.width = shape.width;
  info.root = std::bit_cast<kiln_commit_digest>(root);
  const kiln_commit_opening rows = opening.get();
  Check(kiln_commit_verify_root(&info, &rows));
}

}  // namespace kiln::commit
