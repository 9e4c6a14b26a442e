// The label hash, written to be read. Every kernel is checked against this.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "post/hash.hpp"

namespace kiln::impl::post {

using Password = std::array<uint8_t, 72>;
using Block = std::array<uint32_t, 32>;

// One thread's hasher. It keeps its table of N blocks between labels.
class Reference {
 public:
  explicit Reference(uint32_t n) : table_(n) {}

  Hash operator()(const Key& key, uint64_t position);

  // The stages of operator().
  static Password MakePassword(const Key& key, uint64_t position);
  static Block Expand(const Password& password);
  Block Romix(Block x);
  static Hash Compress(const Password& password, const Block& x);

 private:
  std::vector<Block> table_;
};

}  // namespace kiln::impl::post
