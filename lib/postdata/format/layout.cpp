#include "postdata/format/layout.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include "core/error.hpp"
#include "core/sizes.hpp"

namespace kiln::impl::postdata {
namespace {

// Unkeyed BLAKE3 of exactly one block, which is all that a commitment needs.
std::array<uint8_t, 32> Blake3(const std::array<uint8_t, 64>& block) {
  using Words = std::array<uint32_t, 16>;
  constexpr uint32_t kOnlyBlockOfRoot = 1 | 2 | 8;
  constexpr std::array<size_t, 16> kSchedule{2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8};

  Words v{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,      0x510e527f, 0x9b05688c,
          0x1f83d9ab, 0x5be0cd19, 0x6a09e667, 0xbb67ae85,      0x3c6ef372, 0xa54ff53a,
          0,          0,          64,         kOnlyBlockOfRoot};
  auto message = std::bit_cast<Words>(block);
  for (int round = 0; round < 7; ++round) {
    // Four columns, then four diagonals.
    for (size_t i = 0; i < 8; ++i) {
      const size_t slant = i / 4;
      uint32_t& a = v[i % 4];
      uint32_t& b = v[4 + ((i + slant) % 4)];
      uint32_t& c = v[8 + ((i + 2 * slant) % 4)];
      uint32_t& d = v[12 + ((i + 3 * slant) % 4)];
      d = std::rotr(d ^ (a += b + message[2 * i]), 16);
      b = std::rotr(b ^ (c += d), 12);
      d = std::rotr(d ^ (a += b + message[(2 * i) + 1]), 8);
      b = std::rotr(b ^ (c += d), 7);
    }
    const Words previous = message;
    std::ranges::transform(kSchedule, message.begin(), [&](size_t i) { return previous[i]; });
  }
  std::array<uint32_t, 8> digest{};
  for (size_t i = 0; i < digest.size(); ++i) digest[i] = v[i] ^ v[i + 8];
  return std::bit_cast<std::array<uint8_t, 32>>(digest);
}

}  // namespace

Label LabelOf(const post::Hash& hash) {
  Label label{};
  std::copy_n(hash.begin(), label.size(), label.begin());
  return label;
}

void Layout::Validate() const {
  constexpr uint64_t kMaxUnits = 0xffffffff;
  constexpr uint64_t kFewestLabels = 9;             // Below this, the difficulty exceeds 2^256.
  constexpr uint64_t kMaxLabels = kUnlimited / 26;  // The prover multiplies by its K1, 26.
  constexpr uint64_t kMaxFiles = 1 << 20;           // 4 PiB in files of the default size.
  if (units < 1 || units > kMaxUnits) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "NumUnits is {}; it must be 1 to {}", units, kMaxUnits);
  }
  const uint64_t labels = Product(units, labels_per_unit).value_or(kUnlimited);
  if (labels < kFewestLabels || labels > kMaxLabels) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "NumUnits {} times LabelsPerUnit {} must be {} to {} labels",
         units, labels_per_unit, kFewestLabels, kMaxLabels);
  }
  if (max_file_size < kLabelBytes) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "MaxFileSize is {}; it must hold a label of {} bytes",
         max_file_size, kLabelBytes);
  }
  if (files() > kMaxFiles) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "NumUnits {}, LabelsPerUnit {} and MaxFileSize {} make {} files; the limit is {}", units,
         labels_per_unit, max_file_size, files(), kMaxFiles);
  }
}

uint64_t Layout::files() const { return DivideUp(total_labels(), labels_per_file()); }

uint64_t Layout::LabelsIn(uint64_t file) const {
  return file < files() ? std::min(labels_per_file(), total_labels() - FirstLabel(file)) : 0;
}

// This is long division for floor(2^256 / total) * 8, whose last three bits stay zero.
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
  const std::array ids{node_id, commitment_atx_id};
  return {.id = Blake3(std::bit_cast<std::array<uint8_t, 64>>(ids))};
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
