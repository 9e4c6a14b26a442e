// What a driver is asked to compile.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/devices/provider.hpp"

namespace kiln::impl {

// The hinted form of a program uses the pragmas, builtins and extensions that the driver offers.
// The plain form is OpenCL C 1.2 alone, and gives the same results more slowly.
enum class Form : uint8_t { kHinted, kPlain };

// A kernel shape in one form, as KILN_VARIANT spells it: "rows8", "rows8-plain", or just "plain".
struct Variant {
  static Variant Parse(std::string_view text);
  [[nodiscard]] std::string Text() const;

  std::string shape;  // If it is empty, Kiln chooses.
  Form form = Form::kHinted;
};

// The variant that sends every family through CUDA. "cuda" sends only labels, and leaves buffers
// OpenCL's.
inline constexpr std::string_view kCudaOnly = "cuda-only";

struct ProgramSpec {
  std::string family;
  Variant variant;
  std::string_view source;  // Embedded OpenCL C, or a CUDA fatbin.
  std::string options;
  // Whether to take the quickest start even if the first compile then takes longer.
  bool starts_often = false;
};

std::string ProgramTitle(std::string_view family, const Variant& variant);

enum class Needs : uint8_t { kNothing, kShuffles };

// The options that all OpenCL programs share, followed by the program's own `defines`.
std::string BuildOptions(const Provider& provider, Form form, const std::string& defines,
                         Needs needs = Needs::kNothing);

}  // namespace kiln::impl
