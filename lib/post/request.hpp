#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "core/sizes.hpp"
#include "post/hash.hpp"

namespace kiln::post {

enum class Search : uint8_t { kNone, kFirst, kSmallest };

// A validated call; kiln_post_request explains the fields.
struct Request {
  Key key;
  uint32_t n = 0;

  uint64_t count = 0;
  uint64_t first = 0;  // Without a list, the positions count up from here.
  const uint64_t* list = nullptr;

  std::span<uint8_t> labels;
  uint32_t label_bits = 0;

  Search search = Search::kNone;
  Hash difficulty{};

  bool twice = false;
  // The caller has no use for a cancelled call's labels, and keeps the others for good. So there is
  // no early audit, and every audit tests the memory.
  bool all_or_nothing = false;
  uint64_t max_batch = kUnlimited;
  std::function<void(uint64_t done)> progress;
};

struct Solution {
  uint64_t position;
  Hash hash;
};

struct Outcome {
  uint64_t computed = 0;
  std::optional<Solution> solution;
};

}  // namespace kiln::post
