#include "post/program_order.hpp"

namespace kiln::post {

std::vector<ProgramChoice> ProgramOrder(const Provider& provider, const Variant& variant) {
  std::vector<const Shape*> shapes = CandidateShapes(provider, variant.shape);
  // Some processors' drivers, such as Mesa's llvmpipe, can only run what suits a GPU.
  if (variant.shape.empty() && shapes.front()->kind == ShapeKind::kCpu) {
    for (const Shape* shape : CandidateShapes(provider, "gpu")) shapes.push_back(shape);
  }
  std::vector<ProgramChoice> order;
  for (const Shape* shape : shapes) {
    const bool has_plain_form = shape->kind == ShapeKind::kCpu || shape->kind == ShapeKind::kGpu;
    if (variant.form == Form::kHinted || !has_plain_form) order.push_back({shape, Form::kHinted});
    if (has_plain_form) order.push_back({shape, Form::kPlain});
  }
  return order;
}

}  // namespace kiln::post
