#include "post/plan/shapes.hpp"

#include <array>

#include "core/error.hpp"
#include "core/os/system.hpp"
#include "core/text.hpp"
#include "runtime/programs/choice.hpp"

namespace kiln::impl::post {
namespace {

constexpr Shape kHost{"host", ShapeKind::kHost, 0, 1, 1};
// The shapes are in order of preference until one is measured. words8 beats rows8 on a core of its
// own, and loses on one that two threads share.
constexpr std::array kShapes{
    Shape{"words16", ShapeKind::kCpu, 16, 16, 1},  Shape{"rows16", ShapeKind::kCpu, 16, 4, 1},
    Shape{"rows8", ShapeKind::kCpu, 8, 2, 1},      Shape{"words8", ShapeKind::kCpu, 8, 8, 1},
    Shape{"rows4", ShapeKind::kCpu, 4, 1, 1},      Shape{"lane", ShapeKind::kGpu, 0, 0, 1},
    Shape{"cuda-lane", ShapeKind::kCuda, 0, 0, 1}, Shape{"quad", ShapeKind::kGpu, 0, 0, 4},
    Shape{"cuda-quad", ShapeKind::kCuda, 0, 0, 4}};

bool Reaches(const Provider& provider, const Shape& shape) {
  return shape.kind == ShapeKind::kCuda ? provider.cuda_device.has_value()
                                        : provider.opencl_device != nullptr;
}

bool Matches(const Provider& provider, const Shape& shape, std::string_view variant) {
  if (variant.empty() && provider.type != KILN_TYPE_CPU) return shape.kind != ShapeKind::kCpu;
  if (variant.empty() || variant == "cpu") {
    return shape.kind == ShapeKind::kCpu && shape.vector_width <= ProcessorVectorWidth();
  }
  if (variant == "gpu") return shape.kind == ShapeKind::kGpu;
  if (variant == "cuda" || variant == kCudaOnly) return shape.kind == ShapeKind::kCuda;
  return variant == shape.name;
}

}  // namespace

const Shape& HostShape() { return kHost; }

const Shape* ShapeNamed(std::string_view name) {
  const auto* const shape = std::ranges::find(kShapes, name, &Shape::name);
  return shape != kShapes.end() ? shape : nullptr;
}

const Shape* RowShape(uint32_t vector_width) {
  return ShapeNamed(fmt::format("rows{}", vector_width));
}

std::vector<std::string_view> VariantNames() {
  std::vector<std::string_view> names{"cuda"};
  for (const Shape& shape : kShapes) names.emplace_back(shape.name);
  return names;
}

std::vector<const Shape*> CandidateShapes(const Provider& provider, std::string_view variant) {
  if (provider.is_host()) return {&kHost};
  std::vector<const Shape*> shapes;
  std::string allowed = provider.opencl_device != nullptr ? "cpu, gpu" : "cuda";
  for (const Shape& shape : kShapes) {
    if (!Reaches(provider, shape)) continue;
    if (Matches(provider, shape, variant)) shapes.push_back(&shape);
    allowed += fmt::format(", {}", shape.name);
  }
  if (shapes.empty()) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "the variant (KILN_VARIANT) is {}; provider {} allows {}",
         Quote(variant), provider.id, allowed);
  }
  // Words pay only where rows run out of registers. On Skylake, rows are a tenth faster at N=8192.
  if (provider.vector_latency == 1 && shapes.size() > 1 && shapes[0]->is_in_words()) {
    std::swap(shapes[0], shapes[1]);
  }
  return shapes;
}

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
  return shape != nullptr ? *shape : kHost;
}

}  // namespace kiln::impl::post
