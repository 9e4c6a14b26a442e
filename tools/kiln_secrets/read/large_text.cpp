#include "kiln_secrets/read/large_text.hpp"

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

LargeText::LargeText(const Origin& origin, std::string_view first_piece)
    : is_copied_(!CanBeReadAgain(origin, first_piece.size())),
      decoder_(Utf16Decoder::For(first_piece)) {
  if (is_copied_) {
    file_ = NamelessFile();
  } else {
    file_ = std::make_shared<File>(ToPath(origin.file), File::Mode::kRead);
    part_ = {.start = origin.file_offset, .end = origin.file_offset};
  }
  if (decoder_) decoded_ = NamelessFile();
  Add(first_piece);
}

void LargeText::Add(std::string_view piece) {
  part_.end += piece.size();
  if (is_copied_) Append(*file_, piece);
  if (decoder_) Append(*decoded_, decoder_->Decode(piece));
}

std::vector<Text> LargeText::Readings() const {
  std::vector<Text> readings{Text(file_, part_)};
  if (decoded_) readings.emplace_back(decoded_, Span{.end = decoded_->size()});
  return readings;
}

std::vector<Text> ReadingsOf(std::string_view text) {
  std::vector<Text> readings{Text(std::string(text))};
  if (std::optional<Utf16Decoder> decoder = Utf16Decoder::For(text)) {
    readings.emplace_back(decoder->Decode(text));
  }
  return readings;
}

}  // namespace kiln::impl::tools::secrets
