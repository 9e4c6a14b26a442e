// The programs in cl/post and cuda, and how to build them for a plan.
#pragma once

#include "post/plan/plan.hpp"
#include "runtime/programs/program.hpp"

namespace kiln::impl::post {

// Labels for each work-item of `expand` and `finish`.
uint32_t HashLanes(const Shape& shape);

ProgramSpec SpecOf(const Provider& provider, const Plan& plan);

}  // namespace kiln::impl::post
