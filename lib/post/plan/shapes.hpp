// The label kernels, and which of them a provider may run.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "runtime/programs/program.hpp"

namespace kiln::impl::post {

inline constexpr const char* kFamilyName = "post";

enum class ShapeKind : uint8_t { kHost, kCpu, kGpu, kCuda };

struct Shape {
  const char* name;
  ShapeKind kind;
  uint32_t vector_width;     // The 32-bit words in a CPU shape's vector.
  uint32_t vector_labels;    // The labels that share one such vector.
  uint32_t lanes_per_label;  // The work-items that share one label in a GPU shape.

  [[nodiscard]] bool is_for_gpu() const {
    return kind == ShapeKind::kGpu || kind == ShapeKind::kCuda;
  }
  // The labels that each work-item of the kernels `expand` and `finish` takes.
  [[nodiscard]] uint32_t hash_lanes() const { return is_for_gpu() ? 1 : vector_width / 2; }
  // Whether a vector holds one word of each label, rather than one row.
  [[nodiscard]] bool is_in_words() const {
    return kind == ShapeKind::kCpu && vector_labels == vector_width;
  }
};

const Shape& HostShape();

// Returns null if no device shape has this name.
const Shape* ShapeNamed(std::string_view name);

// The shape that holds rows in vectors of 4, 8 or 16 words.
const Shape* RowShape(uint32_t vector_width);

// What KILN_VARIANT may name, apart from cpu and gpu.
std::vector<std::string_view> VariantNames();

// The shapes that may run on the provider under this KILN_VARIANT, the default first.
std::vector<const Shape*> CandidateShapes(const Provider& provider, std::string_view variant);

// The programs to try under this KILN_VARIANT, until one builds and is right.
std::vector<Variant> ProgramOrder(const Provider& provider, const Variant& variant);
const Shape& ShapeOf(const Variant& program);

}  // namespace kiln::impl::post
