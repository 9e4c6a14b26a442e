#include "scan/arguments.hpp"

#include "scan/limits.hpp"

namespace kiln::impl::scan {

Source SourceOf(const kiln_scan_patterns& patterns) {
  if ((patterns.flags & ~uint64_t{KILN_SCAN_UTF8 | KILN_SCAN_SKIP_REFUSED}) != 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "patterns.flags is {:#x}, with flags that Kiln {} lacks",
         patterns.flags, kiln_version());
  }
  if (patterns.count > kMaxPatterns) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "there are {} patterns; the limit is {}", patterns.count,
         kMaxPatterns);
  }
  Source source;
  if ((patterns.flags & KILN_SCAN_UTF8) != 0) source.encoding = Encoding::kUtf8;
  for (uint64_t i = 0; i < patterns.count; ++i) {
    const char* const text = (&Required(patterns.texts, "patterns.texts"))[i];
    if (text == nullptr) Fail(KILN_ERROR_INVALID_ARGUMENT, "patterns.texts[{}] is null", i);
    source.patterns.emplace_back(text,
                                 patterns.sizes != nullptr ? patterns.sizes[i] : std::strlen(text));
  }
  return source;
}

MemoryView CheckedHaystack(const Context& context, const kiln_scan_batch& batch) {
  const uint64_t limit = std::min(KILN_SCAN_MAX_BATCH_BYTES, context.largest_buffer());
  if (batch.haystack_size > limit) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "batch.haystack_size is {}; the limit is {}, so split the batch or use a stream",
         batch.haystack_size, limit);
  }
  return ViewOfPointerOrBuffer(context, {.name = "the haystack",
                                         .field = "batch.haystack",
                                         .pointer = batch.haystack,
                                         .buffer = batch.haystack_buffer,
                                         .offset = batch.haystack_offset,
                                         .count = batch.haystack_size});
}

std::span<uint32_t> CheckedBitmap(uint32_t* presence, uint64_t capacity, uint64_t regions,
                                  uint64_t row_words) {
  if (regions > kMaxBitmapWords / row_words) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "batch.region_count is {}; with these rules the limit is {}",
         regions, kMaxBitmapWords / row_words);
  }
  if (capacity < regions * row_words) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "presence_words is {}; {} rows of {} words need {}", capacity,
         regions, row_words, regions * row_words);
  }
  if (regions != 0) Required(presence, "presence");
  return {presence, regions * row_words};
}

std::vector<uint32_t> CheckedBounds(const kiln_scan_batch& batch) {
  if (batch.region_count == 0 && batch.haystack_size != 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "batch.region_count is 0, but the haystack is not empty");
  }
  std::vector<uint32_t> bounds;
  bounds.reserve(batch.region_count + 1);
  for (uint64_t i = 0; i < batch.region_count; ++i) {
    const uint64_t start = (&Required(batch.region_starts, "batch.region_starts"))[i];
    const uint64_t lowest = i == 0 ? 0 : bounds.back();
    const uint64_t highest = i == 0 ? 0 : batch.haystack_size;
    if (start < lowest || start > highest) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "batch.region_starts[{}] is {}; it must be from {} to {}",
           i, start, lowest, highest);
    }
    bounds.push_back(static_cast<uint32_t>(start));
  }
  bounds.push_back(static_cast<uint32_t>(batch.haystack_size));
  return bounds;
}

}  // namespace kiln::impl::scan
