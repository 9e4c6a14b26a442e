#include "post/arguments.hpp"

#include <bit>

#include "core/error.hpp"

namespace kiln::impl::post {

uint32_t CheckedN(uint64_t n) {
  if (n < 2 || n > KILN_POST_MAX_N || !std::has_single_bit(n)) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "scrypt N is {}; it must be a power of two from 2 to {}", n,
         KILN_POST_MAX_N);
  }
  return static_cast<uint32_t>(n);
}

bool MeansTwice(uint32_t check) {
  if (check > KILN_POST_CHECK_TWICE) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "check is {}; it must be a KILN_POST_CHECK_* value", check);
  }
  return check == KILN_POST_CHECK_TWICE;
}

std::span<uint8_t> CheckedLabels(uint8_t* labels, uint64_t size, uint64_t count,
                                 uint32_t label_bits) {
  if (label_bits < 1 || label_bits > 256) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "label_bits is {}; it must be 1 to 256", label_bits);
  }
  const std::optional<uint64_t> bits = Product(count, label_bits);
  if (!bits || count == kUnlimited) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "{} labels of {} bits overflow a size; ask for fewer than 2^64 bits in a call", count,
         label_bits);
  }
  const uint64_t bytes = DivideUp(*bits, 8);
  if (size < bytes) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "labels_size is {}; {} labels of {} bits need {} bytes", size,
         count, label_bits, bytes);
  }
  return {labels, bytes};
}

Request CheckedRequest(const kiln_post_request& given, uint64_t count) {
  if (given.search > KILN_POST_SEARCH_SMALLEST) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "search is {}; it must be a KILN_POST_SEARCH_* value",
         given.search);
  }
  if (given.labels == nullptr && given.search == KILN_POST_SEARCH_NONE) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "labels is null and there is no search; ask for one or both");
  }
  Request request;
  std::ranges::copy(given.id, request.key.id.begin());
  std::ranges::copy(given.salt, request.key.salt.begin());
  std::ranges::copy(given.difficulty, request.difficulty.begin());
  request.n = CheckedN(given.n);
  request.count = count;
  if (given.labels != nullptr) {
    request.labels = CheckedLabels(given.labels, given.labels_size, count, given.label_bits);
  }
  request.label_bits = given.label_bits;
  request.search = static_cast<Search>(given.search);
  request.twice = MeansTwice(given.check);
  if (given.max_batch != 0) request.max_batch = given.max_batch;
  if (given.progress != nullptr) {
    request.progress = [&given, count](uint64_t done) {
      given.progress(given.user_data, done, count);
    };
  }
  return request;
}

}  // namespace kiln::impl::post
