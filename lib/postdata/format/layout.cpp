#include "postdata/format/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/sizes.hpp"
#include "postdata/format/blake3.hpp"

namespace kiln::impl::postdata {

Label LabelOf(const post::Hash& hash) {
  Label label{};
  std::copy_n(hash.begin(), label.size(), label.begin());
  return label;
}

std::optional<std::string> Layout::Validate() const {
  constexpr uint64_t kMaxUnits = 0xffffffff;
  constexpr uint64_t kFewestLabels = 9;             // Below this, the difficulty exceeds 2^256.
  constexpr uint64_t kMaxLabels = kUnlimited / 26;  // The prover multiplies by its K1, 26.
  constexpr uint64_t kMaxFiles = 1 << 20;           // 4 PiB in files of the default size.
  if (units < 1 || units > kMaxUnits) {
    return fmt::format("NumUnits is {}; it must be 1 to {}", units, kMaxUnits);
  }
  const uint64_t labels = Product(units, labels_per_unit).value_or(kUnlimited);
  if (labels < kFewestLabels || labels > kMaxLabels) {
    return fmt::format("NumUnits {} times LabelsPerUnit {} must be {} to {} labels", units,
                       labels_per_unit, kFewestLabels, kMaxLabels);
  }
  if (max_file_size < kLabelBytes) {
    return fmt::format("MaxFileSize is {}; it must hold a label of {} bytes", max_file_size,
                       kLabelBytes);
  }
  if (files() > kMaxFiles) {
    return fmt::format(
        "NumUnits {}, LabelsPerUnit {} and MaxFileSize {} make {} files; the limit is {}", units,
        labels_per_unit, max_file_size, files(), kMaxFiles);
  }
  return std::nullopt;
}

uint64_t Layout::files() const { return DivideUp(total_labels(), labels_per_file()); }

uint64_t Layout::LabelsIn(uint64_t file) const {
  return file < files() ? std::min(labels_per_file(), total_labels() - FirstLabel(file)) : 0;
}

// floor(2^256 / total) * 8, by long division. Its last three bits stay zero.
post::Hash Layout::Difficulty() const {
  post::Hash difficulty{};
  uint64_t remainder = 1;
  for (size_t bit = 0; bit < 256; ++bit) {
    remainder *= 2;
    if (remainder < total_labels()) continue;
    remainder -= total_labels();
    difficulty.at((bit - 3) / 8) |= static_cast<uint8_t>(0x80 >> ((bit - 3) % 8));
  }
  return difficulty;
}

post::Key Parameters::key() const {
  return {
      .id = Blake3(std::bit_cast<std::array<uint8_t, 64>>(std::array{node_id, commitment_atx_id}))};
}

std::string FileRange::Describe() const {
  return end - first == 1 ? fmt::format("file {}", first)
                          : fmt::format("files {} to {}", first, end - 1);
}

std::string FileName(uint64_t file) { return fmt::format("postdata_{}.bin", file); }

std::optional<uint64_t> FileNumber(std::string_view name) {
  const std::string_view digits = name.substr(name.find('_') + 1);
  uint64_t file = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), file);
  return name == FileName(file) ? std::optional(file) : std::nullopt;
}

}  // namespace kiln::impl::postdata
