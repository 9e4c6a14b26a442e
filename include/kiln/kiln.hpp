// Kiln's C++20 API: header-only classes over the C API, whose headers explain the details.
//
// A failed call throws kiln::Failure. A copy of an object shares its handle, and objects may be
// destroyed in any order. get() gives the handle, for calls of the C API.
#pragma once

#include "kiln/commit.hpp"
#include "kiln/context.hpp"
#include "kiln/handles.hpp"
#include "kiln/optim.hpp"
#include "kiln/post.hpp"
#include "kiln/postdata.hpp"
#include "kiln/scan.hpp"
#include "kiln/trace.hpp"
