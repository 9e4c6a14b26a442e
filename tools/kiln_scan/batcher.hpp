#pragma once

#include <map>

#include "kiln/scan.hpp"
#include "reading/input.hpp"

namespace kiln::impl::tools {

// Whole texts, or else one piece of a text that is larger than a batch.
struct Batch {
  enum class Kind : uint8_t { kWholeTexts, kPiece, kLastPiece, kBrokenOff };

  explicit Batch(size_t most_bytes)
      : capacity(most_bytes), bytes(std::make_unique_for_overwrite<char[]>(capacity)) {}

  // Gives an empty batch memory that the context's card reads without a copy. It tries only once.
  void Pin(const Context& context);

  [[nodiscard]] std::string_view text() const { return {bytes.get(), size}; }
  [[nodiscard]] std::string_view region(size_t index) const {
    const size_t end = index + 1 < starts.size() ? starts[index + 1] : size;
    return text().substr(starts[index], end - starts[index]);
  }

  // Returns a region as it is and then, if it is in another encoding, as UTF-8. Both are scanned,
  // since a file with a byte order mark may still hold plain text.
  [[nodiscard]] std::vector<std::string_view> readings(size_t index) const {
    const auto found = decoded.find(index);
    if (found == decoded.end()) return {region(index)};
    return {region(index), found->second};
  }

  Kind kind = Kind::kWholeTexts;
  size_t capacity;
  std::shared_ptr<char[]> bytes;
  bool has_tried_pinning = false;
  size_t size = 0;
  std::vector<uint64_t> starts;
  std::vector<Walker::Entry> origins;
  std::vector<Walker::Entry> errors;
  std::map<size_t, std::string> decoded;  // The keys are indexes of regions.
};

// Reads the next batch while `visit` works on the current one. `card` tells which card is scanning.
void ForEachBatch(Walker walker, size_t batch_bytes,
                  const std::function<std::optional<Context>()>& card,
                  const std::function<void(const Batch&)>& visit);

}  // namespace kiln::impl::tools
