// Scanning with Kiln and with RE2, in forms that compare.
#pragma once

#include <random>

#include "support/support.hpp"

namespace kiln::test {

using Strings = std::vector<std::string>;
// For each region, a '0' or a '1' for each pattern.
using Answers = std::vector<std::string>;

// The region, the pattern, the start and the end of each match.
using Spans = std::vector<std::array<uint64_t, 4>>;

// A kiln_scan_spans_callback that appends to Spans.
int32_t AddSpans(void* list, const kiln_scan_span* spans, uint64_t count);

UniqueScanRules Compiled(const Strings& patterns, uint64_t flags = 0, const char* cache_dir = "");

class Scanner {
 public:
  Scanner(kiln_context* owner, const Strings& patterns, uint64_t flags = 0,
          const char* cache_dir = "");

  // Also checks the flags, the count and the canaries.
  [[nodiscard]] Answers Batch(const Strings& regions) const;
  // Each region as a stream, in pieces of up to `longest` bytes.
  [[nodiscard]] Answers Streams(const Strings& regions, size_t longest) const;
  [[nodiscard]] Spans Find(const Strings& regions) const;
  [[nodiscard]] Spans Finders(const Strings& regions, size_t longest) const;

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
// RE2's matches, one after another as Go lists them, in Kiln's order.
Spans Re2Spans(const Strings& patterns, const Strings& regions, uint64_t flags = 0);

// RE2's first match and its groups, as kiln_scan_groups reports them.
Spans Re2Groups(const std::string& pattern, const std::string& text);

void ExpectSame(const Spans& actual, const Spans& expected, const Strings& patterns,
                const Strings& regions);
// Names the first few pairs that differ.
void ExpectSame(const Answers& actual, const Answers& expected, const Strings& patterns,
                const Strings& regions);

}  // namespace kiln::test
