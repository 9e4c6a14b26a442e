// The size that each public struct had in the release that introduced it. A client may pass any
// size from there up. The library cannot read or write a struct that is missing here, and appending
// a field needs no change here.
#pragma once

#include <cstddef>

#include "kiln/optim.h"
#include "kiln/postdata.h"
#include "kiln/scan.h"
#include "kiln/trace.h"

namespace kiln::impl {

template <typename Struct>
struct Released;

#define KILN_RELEASED_UP_TO(Struct, field)                                           \
  template <>                                                                        \
  struct Released<Struct> {                                                          \
    static constexpr size_t kSize = offsetof(Struct, field) + sizeof(Struct::field); \
  }

KILN_RELEASED_UP_TO(kiln_context_options, log_user_data);
KILN_RELEASED_UP_TO(kiln_provider_info, reserved);
KILN_RELEASED_UP_TO(kiln_unavailable_info, remedy);
KILN_RELEASED_UP_TO(kiln_post_request, user_data);
KILN_RELEASED_UP_TO(kiln_post_result, hash);
KILN_RELEASED_UP_TO(kiln_post_plan, steps_per_launch);
KILN_RELEASED_UP_TO(kiln_postdata_options, user_data);
KILN_RELEASED_UP_TO(kiln_postdata_state, nonce_value);
KILN_RELEASED_UP_TO(kiln_postdata_sampling, user_data);
KILN_RELEASED_UP_TO(kiln_optim_tensor, group);
KILN_RELEASED_UP_TO(kiln_optim_group, reserved);
KILN_RELEASED_UP_TO(kiln_optim_clipping, on_nonfinite);
KILN_RELEASED_UP_TO(kiln_optim_state, reserved);
KILN_RELEASED_UP_TO(kiln_scan_patterns, user_data);
KILN_RELEASED_UP_TO(kiln_scan_batch, admitted);
KILN_RELEASED_UP_TO(kiln_trace_request, output_offset);
KILN_RELEASED_UP_TO(kiln_trace_shape, record_bytes);

#undef KILN_RELEASED_UP_TO

}  // namespace kiln::impl
