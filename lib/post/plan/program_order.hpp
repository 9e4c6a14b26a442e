#pragma once

#include <vector>

#include "post/plan/shapes.hpp"
#include "runtime/programs/program.hpp"

namespace kiln::impl::post {

// The programs to try under this KILN_VARIANT, until one builds and is right: each shape's hinted
// form, and then its plain one.
std::vector<Variant> ProgramOrder(const Provider& provider, const Variant& variant);

// For one of those programs.
const Shape& ShapeOf(const Variant& program);

}  // namespace kiln::impl::post
