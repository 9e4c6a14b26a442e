#include "kiln_secrets/read/large_text.hpp"

#include "core/error.hpp"
#include "core/os/scratch.hpp"
#include "core/text.hpp"

namespace kiln::impl::tools::secrets {
namespace {

// Files in /proc, for one, are regular but tell no size, and change as they are read.
bool CanBeReadAgain(const Origin& origin, size_t known_size) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(ToPath(origin.file), error);
  return !error && size >= known_size;
}

}  // namespace

LargeText::LargeText(const Origin& origin, std::span<const std::string_view> first_piece) {
  if (CanBeReadAgain(origin, first_piece.front().size())) {
    readings_.push_back({.file = std::make_shared<File>(ToPath(origin.file), File::Mode::kRead),
                         .part = {.start = origin.file_offset, .end = origin.file_offset},
                         .is_copy = false});
  }
  while (readings_.size() < first_piece.size()) readings_.push_back({.file = NamelessFile()});
  Add(first_piece);
}

void LargeText::Add(std::span<const std::string_view> piece) {
  for (size_t i = 0; i < piece.size(); ++i) {
    Reading& reading = readings_[i];
    reading.part.end += piece[i].size();
    if (reading.is_copy) AppendToNameless(*reading.file, piece[i]);
  }
}

std::vector<Text> LargeText::Readings() const {
  std::vector<Text> texts;
  texts.reserve(readings_.size());
  for (const Reading& reading : readings_) texts.emplace_back(reading.file, reading.part);
  return texts;
}

}  // namespace kiln::impl::tools::secrets
