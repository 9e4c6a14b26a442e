// SP1's traces: the classes for trace.h.
//
//   kiln::trace::Generator alu(context, kiln::trace::Chip::kBaseAlu, kiln::trace::Part::kMain);
//   kiln::trace::Matrix trace = alu.Generate(events);
#pragma once

#include <ranges>

#include "kiln/context.hpp"
#include "kiln/trace.h"

namespace kiln::trace {

enum class Chip : uint32_t {
  kConvert = KILN_CHIP_CONVERT,
  kBaseAlu = KILN_CHIP_BASE_ALU,
  kExtAlu = KILN_CHIP_EXT_ALU,
  kSelect = KILN_CHIP_SELECT,
  kLinearLayer = KILN_CHIP_LINEAR_LAYER,
  kSbox = KILN_CHIP_SBOX,
  kPrefixSumChecks = KILN_CHIP_PREFIX_SUM_CHECKS,
  kPoseidon2Wide = KILN_CHIP_POSEIDON2_WIDE,
  kGlobal = KILN_CHIP_GLOBAL,
};

// A preprocessed trace is made from instructions, and a main trace from events.
enum class Part : uint32_t { kPreprocessed = KILN_TRACE_PREPROCESSED, kMain = KILN_TRACE_MAIN };

struct Settings {
  std::optional<uint64_t> fixed_height{};
  bool check = false;  // Refuses records that are not valid.
};

using Summary = kiln_trace_global_summary;

// A trace in host memory, column after column.
struct Matrix {
  [[nodiscard]] kiln_felt at(uint64_t row, uint64_t column) const {
    if (row >= height || column >= width) throw std::out_of_range("no such row or column");
    return words[(column * height) + row];
  }

  uint64_t width;
  uint64_t height;
  std::vector<kiln_felt> words;
};

// Makes one trace of one chip. Records are the structs of trace.h, or their words, in a contiguous
// range or a Buffer.
class Generator {
 public:
  Generator(Context context, Chip chip, Part part, const Settings& settings = {})
      : context_(std::move(context)) {
    request_.chip = static_cast<uint32_t>(chip);
    request_.trace = static_cast<uint32_t>(part);
    request_.fixed_height = settings.fixed_height.value_or(0);
    request_.has_fixed_height = settings.fixed_height ? 1 : 0;
    request_.check = settings.check ? 1 : 0;
  }

  [[nodiscard]] kiln_trace_shape ShapeFor(uint64_t records) const {
    kiln_trace_request request = request_;
    request.count = records;
    auto shape = Sized<kiln_trace_shape>();
    Check(kiln_trace_get_shape(&request, &shape));
    return shape;
  }

  // Only the Global chip has a summary.
  template <typename Records>
  [[nodiscard]] Matrix Generate(const Records& records, Summary* summary = nullptr) const {
    kiln_trace_request request = RequestFor(records);
    request.summary = summary;
    const kiln_trace_shape shape = ShapeFor(request.count);
    Matrix matrix{.width = shape.width,
                  .height = shape.height,
                  .words = std::vector<kiln_felt>(shape.width * shape.height)};
    request.output = matrix.words.data();
    request.output_words = matrix.words.size();
    Check(kiln_trace_generate(context_.get(), &request, nullptr));
    return matrix;
  }

  // Queues the work, and returns without waiting unless a summary is wanted.
  template <typename Records>
  kiln_trace_shape GenerateInto(const Records& records, const Buffer<kiln_felt>& output,
                                uint64_t offset = 0, Summary* summary = nullptr) const {
    kiln_trace_request request = RequestFor(records);
    request.summary = summary;
    request.output_buffer = output.get();
    request.output_offset = offset;
    auto shape = Sized<kiln_trace_shape>();
    Check(kiln_trace_generate(context_.get(), &request, &shape));
    return shape;
  }

 private:
  template <std::ranges::contiguous_range Records>
  [[nodiscard]] kiln_trace_request RequestFor(const Records& records) const {
    kiln_trace_request request = Counting<std::ranges::range_value_t<Records>>(std::size(records));
    request.records = std::data(records);
    return request;
  }

  template <typename Element>
  [[nodiscard]] kiln_trace_request RequestFor(const Buffer<Element>& records) const {
    kiln_trace_request request = Counting<Element>(records.size());
    request.records_buffer = records.get();
    return request;
  }

  template <typename Element>
  [[nodiscard]] kiln_trace_request Counting(uint64_t elements) const {
    const uint64_t record_bytes = ShapeFor(0).record_bytes;
    const uint64_t bytes = elements * sizeof(Element);
    if (std::is_class_v<Element> ? sizeof(Element) != record_bytes : bytes % record_bytes != 0) {
      throw Failure(KILN_ERROR_INVALID_ARGUMENT, "these are not this trace's records, which have " +
                                                     std::to_string(record_bytes) + " bytes each");
    }
    kiln_trace_request request = request_;
    request.count = bytes / record_bytes;
    return request;
  }

  Context context_;
  kiln_trace_request request_ = Sized<kiln_trace_request>();
};

}  // namespace kiln::trace
