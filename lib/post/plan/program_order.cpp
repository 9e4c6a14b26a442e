#include "post/plan/program_order.hpp"

#include "runtime/programs/fallback.hpp"

namespace kiln::impl::post {

std::vector<Variant> ProgramOrder(const Provider& provider, const Variant& variant) {
  std::vector<const Shape*> shapes = CandidateShapes(provider, variant.shape);
  // Some processors' drivers, such as Mesa's llvmpipe, can only run what suits a GPU.
  if (variant.shape.empty() && shapes.front()->kind == ShapeKind::kCpu) {
    for (const Shape* shape : CandidateShapes(provider, "gpu")) shapes.push_back(shape);
  }
  std::vector<Variant> order;
  for (const Shape* shape : shapes) {
    if (shape->kind == ShapeKind::kCpu || shape->kind == ShapeKind::kGpu) {
      AppendForms(order, shape->name, variant.form);
    } else {
      order.push_back({shape->name, Form::kHinted});  // Only OpenCL has a plain form.
    }
  }
  return order;
}

const Shape& ShapeOf(const Variant& program) {
  const Shape* const shape = ShapeNamed(program.shape);
  return shape != nullptr ? *shape : HostShape();
}

}  // namespace kiln::impl::post
