#include "kiln_secrets/read/large_text.hpp"

#include "common/os/scratch.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace kiln::impl::tools::secrets {
namespace {

// Files in /proc, for one, are regular but tell no size, and change as they are read.
bool CanBeReadAgain(const Origin& origin, size_t known_size) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(ToPath(origin.file), error);
  return !error && size >= known_size;
}

// Every failure with a temporary file gets the same remedy.
auto InTemporarySpace(const auto& work) {
  try {
    return work();
  } catch (const std::runtime_error& error) {
    Fail(KILN_ERROR_IO, "{}; a large text needs temporary space, and TMPDIR says where",
         Printable(error.what()));
  }
}

// Its folder is removed at once, so that no crash leaves secrets behind.
std::shared_ptr<File> NamelessFile() {
  return InTemporarySpace([] {
    const ScratchDirectory folder;
    return std::make_shared<File>(folder.path() / "text", File::Mode::kCreate);
  });
}

void Append(File& file, std::string_view bytes) {
  InTemporarySpace([&] { file.Write(file.size(), AsBytes(bytes)); });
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
    if (reading.is_copy) Append(*reading.file, piece[i]);
  }
}

std::vector<Text> LargeText::Readings() const {
  std::vector<Text> texts;
  texts.reserve(readings_.size());
  for (const Reading& reading : readings_) texts.emplace_back(reading.file, reading.part);
  return texts;
}

}  // namespace kiln::impl::tools::secrets
