// What the tests of traces share.
#pragma once

#include "support/felts.hpp"

namespace kiln::test {

inline kiln_trace_request RequestFor(const Json& c) {
  const std::vector<std::string> chips{
      "convert", "base_alu",          "ext_alu",        "select", "linear_layer",
      "sbox",    "prefix_sum_checks", "poseidon2_wide", "global"};
  auto request = Sized<kiln_trace_request>();
  request.chip =
      static_cast<uint32_t>(std::ranges::find(chips, c.value("chip", "convert")) - chips.begin());
  request.trace = c.value("trace", "main") == "main" ? KILN_TRACE_MAIN : KILN_TRACE_PREPROCESSED;
  request.count = c.at("count");
  request.has_fixed_height = c.at("fixed_height").is_null() ? 0 : 1;
  if (request.has_fixed_height != 0) request.fixed_height = c.at("fixed_height");
  return request;
}

inline kiln_trace_shape ShapeOf(const kiln_trace_request& request) {
  auto shape = Sized<kiln_trace_shape>();
  Check(kiln_trace_get_shape(&request, &shape));
  return shape;
}

// A case with no height is one that must be refused.
inline void ExpectHeight(const Json& c) {
  const kiln_trace_request request = RequestFor(c);
  auto shape = Sized<kiln_trace_shape>();
  const kiln_status status = kiln_trace_get_shape(&request, &shape);
  BOOST_TEST(status == (c.at("height").is_null() ? kInvalid : KILN_OK));
  if (status == KILN_OK) BOOST_TEST(shape.height == Number(c.at("height")));
}

inline Felts HexWords(const Json& list) {
  Felts words;
  for (const Json& word : list)
    words.push_back(static_cast<uint32_t>(std::stoul(Text(word), nullptr, 16)));
  return words;
}

struct TraceDevice : FeltDevice {
  // From buffer to poisoned buffer, each at `offset` words. Nothing follows the records.
  [[nodiscard]] Felts InBuffers(kiln_trace_request request, Felts records, uint32_t offset) const {
    const kiln_trace_shape shape = ShapeOf(request);
    const size_t size = (shape.width * shape.height) + offset + 1;
    records.insert(records.begin(), offset, kPoison);
    const UniqueBuffer input = Holding(records);
    const UniqueBuffer output = Holding(Felts(size, kPoison));
    request.records_buffer = input.get();
    request.records_offset = uint64_t{4} * offset;
    request.output_buffer = output.get();
    request.output_offset = offset;
    Check(kiln_trace_generate(context.get(), &request, nullptr));
    const Felts all = Contents(output, size);
    BOOST_TEST((all.back() == kPoison &&
                std::count(all.begin(), all.begin() + offset, kPoison) == offset));
    return {all.begin() + offset, all.end() - 1};
  }

  [[nodiscard]] Felts InHostMemory(kiln_trace_request request, const Felts& records) const {
    const kiln_trace_shape shape = ShapeOf(request);
    Felts output((shape.width * shape.height) + 1, kPoison);
    request.records = records.data();
    request.output = output.data();
    request.output_words = output.size();
    Check(kiln_trace_generate(context.get(), &request, nullptr));
    BOOST_TEST(output.back() == kPoison);
    output.pop_back();
    return output;
  }
};

}  // namespace kiln::test
