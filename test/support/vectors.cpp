#include "support/vectors.hpp"

#include <cstdlib>

namespace kiln::test {

Json ParseJson(std::string_view text) { return Json::parse(text); }

Json BundledVectors(const char* file) { return ParseJson(ReadFile(DataFolder() / file)); }

Json Vectors(const char* file) {
  Json vectors = BundledVectors(file);
  if (const char* const other = std::getenv("KILN_TEST_VECTORS")) {
    const Json replacement = ParseJson(ReadFile(fs::path(other) / file));
    for (const auto& section : replacement.items()) {
      if (!section.value().empty()) vectors[section.key()] = section.value();
    }
  }
  return vectors;
}

Json LabelVectors() { return Vectors("labels.json"); }

Json PostdataVectors() { return BundledVectors("postdata.json"); }

Json Cases(const Json& list) {
  BOOST_TEST_REQUIRE(!list.empty());
  return list;
}

std::string Text(const Json& value) { return value.get<std::string>(); }

uint64_t Number(const Json& value) {
  return value.is_string() ? std::stoull(Text(value)) : value.get<uint64_t>();
}

void CopyHex(const Json& value, std::span<uint8_t> to) {
  const Bytes bytes = FromHex(Text(value));
  BOOST_TEST_REQUIRE(bytes.size() == to.size());
  std::ranges::copy(bytes, to.begin());
}

}  // namespace kiln::test
