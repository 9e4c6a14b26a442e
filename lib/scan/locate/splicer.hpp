#pragma once

#include <functional>
#include <string>

#include "scan/locate/locator.hpp"

namespace kiln::impl::scan {

struct Replacement {
  std::vector<std::string> texts;  // One for all patterns, or one for each.
  std::function<void(std::string_view)> write;
};

// Writes a text with its matches replaced. It is given them in order, and so is the text between.
class Splicer {
 public:
  explicit Splicer(Replacement replacement) : replacement_(std::move(replacement)) {}

  // The input before this offset has been written or replaced.
  [[nodiscard]] uint64_t done() const { return done_; }
  [[nodiscard]] uint64_t written() const { return written_; }

  // Passes on the bytes from done() on.
  void Keep(std::string_view bytes) {
    done_ += bytes.size();
    Write(bytes);
  }

  // A match that starts before done() overlaps the last, and only makes that longer.
  void Replace(uint64_t pattern, uint64_t start, uint64_t end) {
    if (start == done_) Write(replacement_.texts[replacement_.texts.size() == 1 ? 0 : pattern]);
    done_ = std::max(done_, end);
  }

  void Flush() {
    if (!buffer_.empty()) replacement_.write(buffer_);
    buffer_.clear();
  }

 private:
  void Write(std::string_view bytes) {
    constexpr size_t kWorthACall = 32 << 10;
    written_ += bytes.size();
    if (buffer_.size() + bytes.size() >= kWorthACall) Flush();
    if (bytes.size() >= kWorthACall) {
      replacement_.write(bytes);
    } else {
      buffer_ += bytes;
    }
  }

  Replacement replacement_;
  std::string buffer_;
  uint64_t done_ = 0, written_ = 0;
};

// Writes a batch's regions with their spans replaced. `new_starts` is null, or gets where each
// region starts in the output.
inline void ReplaceSpans(std::string_view haystack, std::span<const uint64_t> starts,
                         std::span<const Span> spans, Replacement replacement,
                         uint64_t* new_starts) {
  Splicer splicer(std::move(replacement));
  size_t region = 0;
  const auto place_regions_before = [&](size_t stop) {
    const uint64_t shift = splicer.written() - splicer.done();
    for (; region < stop && new_starts != nullptr; ++region)
      new_starts[region] = starts[region] + shift;
  };
  for (const Span& span : spans) {
    place_regions_before(span.region + 1);
    const uint64_t start = starts[span.region] + span.start;
    if (start > splicer.done())
      splicer.Keep(haystack.substr(splicer.done(), start - splicer.done()));
    splicer.Replace(span.pattern, start, starts[span.region] + span.end);
  }
  place_regions_before(starts.size());
  splicer.Keep(haystack.substr(splicer.done()));
  splicer.Flush();
}

}  // namespace kiln::impl::scan
