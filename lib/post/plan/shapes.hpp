// The label kernels, and which of them a provider may run.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "runtime/devices/provider.hpp"

namespace kiln::impl::post {

enum class ShapeKind : uint8_t { kHost, kCpu, kGpu, kCuda };

struct Shape {
  const char* name;
  ShapeKind kind;
  uint32_t vector_width;     // CPU shapes: 32-bit words in a vector.
  uint32_t vector_labels;    // CPU shapes: the labels that share a vector.
  uint32_t lanes_per_label;  // GPU and CUDA shapes.

  // One word of each label to a vector, rather than one row.
  [[nodiscard]] bool is_in_words() const {
    return kind == ShapeKind::kCpu && vector_labels == vector_width;
  }
};

const Shape& HostShape();

// Null if there is none.
const Shape* ShapeNamed(std::string_view name);

// For vectors of 4, 8 or 16 words.
const Shape* RowShape(uint32_t vector_width);

// What KILN_VARIANT may name, apart from cpu and gpu.
std::vector<std::string_view> VariantNames();

// The shapes that may run on the provider under this KILN_VARIANT, the default first.
std::vector<const Shape*> CandidateShapes(const Provider& provider, std::string_view variant);

}  // namespace kiln::impl::post
