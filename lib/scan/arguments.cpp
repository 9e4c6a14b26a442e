#include "scan/arguments.hpp"

#include "scan/limits.hpp"

namespace kiln::impl::scan {
namespace {

std::vector<std::string> TextsOf(const auto& given, const char* name) {
  std::vector<std::string> texts;
  for (uint64_t i = 0; i < given.count; ++i) {
    const char* const text = (&Required(given.texts, name))[i];
    if (text == nullptr) Fail(KILN_ERROR_INVALID_ARGUMENT, "{}[{}] is null", name, i);
    texts.emplace_back(text, given.sizes != nullptr ? given.sizes[i] : std::strlen(text));
  }
  return texts;
}

}  // namespace

Source SourceOf(const kiln_scan_patterns& patterns) {
  if ((patterns.flags &
       ~uint64_t{KILN_SCAN_UTF8 | KILN_SCAN_SKIP_REFUSED | KILN_SCAN_UNFILTERED}) != 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "patterns.flags is {:#x}, with flags that Kiln {} lacks",
         patterns.flags, kiln_version());
  }
  if (patterns.count > kMaxPatterns) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "there are {} patterns; the limit is {}", patterns.count,
         kMaxPatterns);
  }
  return {.patterns = TextsOf(patterns, "patterns.texts"),
          .encoding = (patterns.flags & KILN_SCAN_UTF8) != 0 ? Encoding::kUtf8 : Encoding::kBytes,
          .is_filtered = (patterns.flags & KILN_SCAN_UNFILTERED) == 0};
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

std::span<const uint64_t> CheckedStarts(const kiln_scan_batch& batch) {
  if (batch.region_count == 0 && batch.haystack_size != 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "batch.region_count is 0, but the haystack is not empty");
  }
  if (batch.region_count > kMaxRegions) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "batch.region_count is {}; the limit is {}",
         batch.region_count, kMaxRegions);
  }
  if (batch.region_count == 0) return {};
  const std::span starts(&Required(batch.region_starts, "batch.region_starts"), batch.region_count);
  // A column has a start for every few bytes, and this first look has no branch.
  bool has_fall = false;
  for (size_t i = 1; i < starts.size(); ++i) has_fall |= starts[i] < starts[i - 1];
  if (!has_fall && starts.front() == 0 && starts.back() <= batch.haystack_size) return starts;
  for (size_t i = 0;; ++i) {
    const uint64_t lowest = i == 0 ? 0 : starts[i - 1];
    const uint64_t highest = i == 0 ? 0 : batch.haystack_size;
    if (starts[i] < lowest || starts[i] > highest) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "batch.region_starts[{}] is {}; it must be from {} to {}",
           i, starts[i], lowest, highest);
    }
  }
}

std::vector<uint32_t> CheckedBounds(const kiln_scan_batch& batch) {
  const std::span starts = CheckedStarts(batch);
  std::vector bounds(starts.size() + 1, static_cast<uint32_t>(batch.haystack_size));
  std::ranges::transform(starts, bounds.begin(),
                         [](uint64_t start) { return static_cast<uint32_t>(start); });
  return bounds;
}

std::string_view CheckedText(const void* bytes, uint64_t size, const char* name) {
  if (size == 0) return {};
  return {&Required(static_cast<const char*>(bytes), name), size};
}

std::span<const Span> CheckedSpans(const Span* spans, uint64_t count, const kiln_scan_batch& batch,
                                   size_t texts) {
  if (count != 0) Required(spans, "spans");
  for (uint64_t i = 0; i < count; ++i) {
    const auto [region, pattern, start, end] = spans[i];
    if (region >= batch.region_count || start > end ||
        end > (region + 1 < batch.region_count ? batch.region_starts[region + 1]
                                               : batch.haystack_size) -
                  batch.region_starts[region]) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "spans[{}], from {} to {}, is not within region {}", i,
           start, end, region);
    }
    if (i != 0 && std::pair(region, start) < std::pair(spans[i - 1].region, spans[i - 1].start)) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "spans[{}] is out of order; sort them by region and start",
           i);
    }
    if (texts != 1 && pattern >= texts) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "spans[{}] has pattern {}, but there are {} texts", i,
           pattern, texts);
    }
  }
  return {spans, count};
}

Replacement ReplacementOf(const kiln_scan_replacement* replacement,
                          std::optional<size_t> patterns) {
  const kiln_scan_replacement given = ReadStruct(replacement, "replacement");
  if (patterns && given.count != 1 && given.count != *patterns) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "there are {} replacements for {} patterns; give one, or one for each", given.count,
         *patterns);
  }
  return {.texts = TextsOf(given, "replacement.texts"),
          .write = Calling(given.write, given.user_data, "replacement.write")};
}

}  // namespace kiln::impl::scan
