// Short forms of the calls of kiln/commit.h.
#pragma once

#include "support/felts.hpp"

namespace kiln::test {

inline std::string HexOf(std::span<const uint32_t> words) {
  std::string text;
  for (const uint32_t word : words) text += fmt::format("{:08x}", word);
  return text;
}

// s, b and m are the logarithms of the stacking height, the blow-up and the most rows.
struct Tables {
  [[nodiscard]] kiln_commit_layout layout() const {
    return {sizeof(kiln_commit_layout), s, b, m, permutation, list.data(), list.size()};
  }
  [[nodiscard]] uint64_t cells() const {
    uint64_t count = 0;
    for (const auto [height, width] : list) count += height * width;
    return count;
  }

  uint32_t s, b, m;
  std::vector<kiln_commit_table> list;
  uint32_t permutation = KILN_PERMUTATION_SP1;
};

// Words in host memory, or in a buffer.
struct CellsAt {
  CellsAt(const Felts& given) : words(given) {}
  CellsAt(const UniqueBuffer& given, uint64_t start = 0) : buffer(given.get()), offset(start) {}

  template <typename Request>
  [[nodiscard]] Request NewRequest() const {
    auto request = Sized<Request>();
    request.cells = words.data();
    request.cell_count = words.size();
    request.cells_buffer = buffer;
    request.cells_offset = offset;
    return request;
  }

  std::span<const uint32_t> words{};
  kiln_buffer* buffer = nullptr;
  uint64_t offset = 0;
};

inline UniqueCommitTree CommitTo(kiln_context* context, const Tables& tables, const CellsAt& cells,
                                 bool keeps_codeword = false) {
  const kiln_commit_layout layout = tables.layout();
  auto request = cells.NewRequest<kiln_commit_request>();
  request.layout = &layout;
  request.keep_codeword = keeps_codeword ? 1 : 0;
  return detail::Create<UniqueCommitTree>(kiln_commit, context, &request);
}

inline UniqueCommitTree TreeOver(kiln_context* context, uint32_t log_height, uint64_t width,
                                 const CellsAt& cells,
                                 uint32_t permutation = KILN_PERMUTATION_SP1) {
  auto request = cells.NewRequest<kiln_commit_tree_request>();
  request.log_height = log_height;
  request.width = width;
  request.permutation = permutation;
  return detail::Create<UniqueCommitTree>(kiln_commit_build_tree, context, &request);
}

inline kiln_commit_encode_request EncodeRequest(uint32_t s, uint32_t b, uint64_t width,
                                                const CellsAt& cells) {
  auto request = cells.NewRequest<kiln_commit_encode_request>();
  request.log_height = s;
  request.log_blowup = b;
  request.width = width;
  return request;
}

inline Felts Encoded(kiln_context* context, kiln_commit_encode_request request) {
  Check(kiln_commit_get_codeword_words(&request, &request.output_words));
  Felts codeword(request.output_words + 1, kPoison);
  request.output = codeword.data();
  Check(kiln_commit_encode(context, &request));
  BOOST_TEST(codeword.back() == kPoison);
  codeword.pop_back();
  return codeword;
}

inline kiln_commit_info InfoOf(const UniqueCommitTree& tree) {
  auto info = Sized<kiln_commit_info>();
  Check(kiln_commit_get_info(tree.get(), &info));
  return info;
}

struct OpenedRows {
  OpenedRows(const UniqueCommitTree& tree, std::vector<uint64_t> wanted)
      : rows(std::move(wanted)),
        values(rows.size() * InfoOf(tree).width),
        siblings(rows.size() * InfoOf(tree).log_height * 8) {
    const kiln_commit_opening request = opening();
    Check(kiln_commit_open(tree.get(), &request, nullptr));
  }

  kiln_commit_opening opening() {
    return {sizeof(kiln_commit_opening),
            rows.data(),
            rows.size(),
            values.data(),
            values.size(),
            reinterpret_cast<kiln_commit_digest*>(siblings.data()),
            siblings.size() / 8};
  }

  kiln_status Verify(const Tables& tables, const kiln_commit_digest& commitment) {
    const kiln_commit_layout layout = tables.layout();
    const kiln_commit_opening request = opening();
    return kiln_commit_verify(&layout, &commitment, &request);
  }

  kiln_status VerifyRoot(const kiln_commit_info& info) {
    const kiln_commit_opening request = opening();
    return kiln_commit_verify_root(&info, &request);
  }

  bool operator==(const OpenedRows&) const = default;

  std::vector<uint64_t> rows;
  Felts values;
  Felts siblings;
};

// The status of a call that throws, whose message stays in kiln_last_error().
kiln_status StatusOf(const auto& call) {
  try {
    call();
    return KILN_OK;
  } catch (const Failure& failure) {
    return failure.status();
  }
}

}  // namespace kiln::test
