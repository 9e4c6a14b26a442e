// Scanning with Kiln and with RE2, in forms that compare.
#pragma once

#include <random>

#include "support/support.hpp"

namespace kiln::test {

using Strings = std::vector<std::string>;
// For each region, a '0' or a '1' for each pattern.
using Answers = std::vector<std::string>;

UniqueScanRules Compiled(const Strings& patterns, uint64_t flags = 0, const char* cache_dir = "");

class Scanner {
 public:
  Scanner(kiln_context* owner, const Strings& patterns, uint64_t flags = 0,
          const char* cache_dir = "");

  // Also checks the flags, the count and the canaries.
  [[nodiscard]] Answers Batch(const Strings& regions) const;
  // Each region as a stream, in pieces of up to `longest` bytes.
  [[nodiscard]] Answers Streams(const Strings& regions, size_t longest) const;

  kiln_context* context;
  size_t count;
  UniqueScanRules rules;
  UniqueScanSession session;

 private:
  [[nodiscard]] std::string Answer(const uint32_t* row) const;
};

bool Re2Accepts(const std::string& pattern, uint64_t flags = 0);
// With KILN_SCAN_UTF8 it answers as Go would.
Answers Re2(const Strings& patterns, const Strings& regions, uint64_t flags = 0);

// Names the first few pairs that differ.
void ExpectSame(const Answers& actual, const Answers& expected, const Strings& patterns,
                const Strings& regions);

}  // namespace kiln::test
