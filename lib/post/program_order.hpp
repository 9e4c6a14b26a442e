#pragma once

#include <vector>

#include "post/shapes.hpp"
#include "runtime/program.hpp"

namespace kiln::post {

struct ProgramChoice {
  const Shape* shape;
  Form form;
};

// The programs to try under this KILN_VARIANT, until one builds and is right: each shape's hinted
// form, and then its plain one.
std::vector<ProgramChoice> ProgramOrder(const Provider& provider, const Variant& variant);

}  // namespace kiln::post
