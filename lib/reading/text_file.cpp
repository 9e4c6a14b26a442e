#include "reading/text_file.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "reading/encoding.hpp"
#include "reading/input.hpp"

namespace kiln::impl {

std::string AtLine(const std::string& path, uint64_t line) {
  return Printable(path) + (line != 0 ? fmt::format(":{}", line) : "");
}

void Reject(const std::string& path, uint64_t line, std::string_view reason) {
  Fail(KILN_ERROR_INVALID_ARGUMENT, "{}: {}", AtLine(path, line), reason);
}

std::string ReadTextFile(const std::string& path, size_t most_bytes) {
  std::string text;
  try {
    text = InputFile(path).ReadAll(most_bytes + 1);
  } catch (const Failure& failure) {
    Reject(path, 0, failure.what());
  }
  if (text.size() > most_bytes) Reject(path, 0, "it may have at most " + ByteSize(most_bytes));
  if (std::optional<Decoder> decoder = Decoder::For(text)) text = decoder->Decode(text);
  if (text.find('\0') != std::string::npos) {
    Reject(path, 0, "it has NUL bytes; save it as UTF-8, not UTF-16, and write a NUL as \\x00");
  }
  if (text.starts_with(kUtf8Mark)) text.erase(0, kUtf8Mark.size());
  return text;
}

}  // namespace kiln::impl
