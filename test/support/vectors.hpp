#pragma once

#include <nlohmann/json.hpp>

#include "support/support.hpp"

namespace kiln::test {

using Json = nlohmann::json;

// Json::parse, which each file that calls it would take seconds to compile.
Json ParseJson(std::string_view text);

Json BundledVectors(const char* file);
// Sections that KILN_TEST_VECTORS leaves out or empty stay as bundled.
Json Vectors(const char* file);
Json LabelVectors();
Json PostdataVectors();

// A list that must not be empty, lest its test assert nothing.
Json Cases(const Json& list);

std::string Text(const Json& value);

// 64-bit positions are decimal strings.
uint64_t Number(const Json& value);

void CopyHex(const Json& value, std::span<uint8_t> to);

}  // namespace kiln::test
