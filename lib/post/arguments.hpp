// From the caller's values to the library's. Whatever is wrong fails by name.
#pragma once

#include "kiln/post.h"
#include "post/request.hpp"

namespace kiln::impl::post {

uint32_t CheckedN(uint64_t n);
// `check` is a KILN_POST_CHECK_* value.
bool MeansTwice(uint32_t check);
// The bytes that `count` labels take.
std::span<uint8_t> CheckedLabels(uint8_t* labels, uint64_t size, uint64_t count,
                                 uint32_t label_bits);
// The request has no positions yet, and refers to `given`.
Request CheckedRequest(const kiln_post_request& given, uint64_t count);

}  // namespace kiln::impl::post
