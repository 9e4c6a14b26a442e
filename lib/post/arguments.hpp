// From the caller's values to the library's. Whatever is wrong fails by name.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/abi.hpp"
#include "core/sizes.hpp"
#include "kiln/post.h"
#include "post/hash.hpp"

KILN_RELEASED_UP_TO(kiln_post_request, user_data);
KILN_RELEASED_UP_TO(kiln_post_result, hash);
KILN_RELEASED_UP_TO(kiln_post_plan, steps_per_launch);

namespace kiln::impl::post {

enum class Search : uint8_t { kNone, kFirst, kSmallest };

// Fills in a request's positions, from the one at `index` on.
using PositionSource = std::function<void(uint64_t index, std::span<uint64_t> positions)>;

inline PositionSource ListOfPositions(const uint64_t* list) {
  return [list](uint64_t index, std::span<uint64_t> positions) {
    std::copy_n(list + index, positions.size(), positions.begin());
  };
}

// A validated call; kiln_post_request explains the fields.
struct Request {
  Key key;
  uint32_t n = 0;

  uint64_t count = 0;
  uint64_t first = 0;  // Without a source, the positions count up from here.
  PositionSource positions;

  std::span<uint8_t> labels;
  uint32_t label_bits = 0;

  Search search = Search::kNone;
  Hash difficulty{};

  bool twice = false;
  // The caller has no use for a cancelled call's labels, and keeps the others for good. So there is
  // no early known wave, and there are no twins in place of the last.
  bool all_or_nothing = false;
  uint64_t max_batch = kUnlimited;
  uint64_t labels_to_follow = 0;  // The caller means to ask for this many more afterwards.
  std::function<void(uint64_t done)> progress;
  // Up to `most` first positions of the caller's next request, which must differ from this one in
  // nothing else. The device starts on them while this request's last known wave is checked.
  std::function<std::vector<uint64_t>(uint64_t most)> upcoming;
};

struct Solution {
  uint64_t position;
  Hash hash;
};

struct Outcome {
  uint64_t computed = 0;
  std::optional<Solution> solution;
};

uint32_t CheckedN(uint64_t n);
// `check` is a KILN_POST_CHECK_* value.
bool MeansTwice(uint32_t check);
// The bytes that `count` labels take.
std::span<uint8_t> CheckedLabels(uint8_t* labels, uint64_t size, uint64_t count,
                                 uint32_t label_bits);
// The request has no positions yet, and refers to `given`.
Request CheckedRequest(const kiln_post_request& given, uint64_t count);

}  // namespace kiln::impl::post
