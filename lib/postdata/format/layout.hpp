// What defines a directory's contents, and where each label lies.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "kiln/postdata.h"
#include "post/hash.hpp"

namespace kiln::impl::postdata {

inline constexpr uint64_t kLabelBytes = KILN_POSTDATA_LABEL_BYTES;
using Label = std::array<uint8_t, kLabelBytes>;
using Id = std::array<uint8_t, 32>;

Label LabelOf(const post::Hash& hash);

struct FileRange {
  uint64_t first = 0;
  uint64_t end = 0;

  [[nodiscard]] bool Contains(uint64_t file) const { return file >= first && file < end; }
  [[nodiscard]] bool Contains(FileRange other) const {
    return other.first >= first && other.end <= end;
  }
  bool operator==(const FileRange&) const = default;
  // Returns text such as "file 3" or "files 3 to 5".
  [[nodiscard]] std::string Describe() const;
};

struct Layout {
  uint64_t units = 0;
  uint64_t labels_per_unit = 0;
  uint64_t max_file_size = 0;

  // Fails with the name of the metadata's field that is wrong. The other methods assume it passes.
  void Validate() const;

  [[nodiscard]] uint64_t total_labels() const { return units * labels_per_unit; }
  [[nodiscard]] uint64_t labels_per_file() const { return max_file_size / kLabelBytes; }
  [[nodiscard]] uint64_t files() const;
  [[nodiscard]] FileRange all_files() const { return {0, files()}; }
  [[nodiscard]] uint64_t FirstLabel(uint64_t file) const { return file * labels_per_file(); }
  // Returns 0 for a file beyond the last.
  [[nodiscard]] uint64_t LabelsIn(uint64_t file) const;
  [[nodiscard]] uint64_t BytesIn(uint64_t file) const { return LabelsIn(file) * kLabelBytes; }

  bool operator==(const Layout&) const = default;

  // A nonce's hash must be below this.
  [[nodiscard]] post::Hash Difficulty() const;
};

struct Parameters {
  Id node_id{};
  Id commitment_atx_id{};
  Layout layout;
  uint32_t n = 0;  // 0 while unknown.

  [[nodiscard]] post::Key key() const;
};

std::string FileName(uint64_t file);
// Returns nothing for a name that FileName does not give.
std::optional<uint64_t> FileNumber(std::string_view name);

}  // namespace kiln::impl::postdata
