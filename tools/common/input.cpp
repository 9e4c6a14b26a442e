#include "common/input.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/error.hpp"
#include "core/os/file.hpp"

namespace kiln::impl::tools {

namespace fs = std::filesystem;

InputFile::InputFile(const std::string& path)
    : file_(stdin, [](std::FILE* /*file*/) { return 0; }) {
  if (path == "-") return;
  file_ = {std::fopen(path.c_str(), "rb"), [](std::FILE* file) { return std::fclose(file); }};
  if (!file_) Fail(KILN_ERROR_IO, "{}", std::strerror(errno));
  std::setvbuf(file_.get(), nullptr, _IONBF, 0);
}

size_t InputFile::Read(std::span<char> to) {
  const size_t got = std::fread(to.data(), 1, to.size(), file_.get());
  if (std::ferror(file_.get()) != 0) Fail(KILN_ERROR_IO, "{}", std::strerror(errno));
  return got;
}

size_t InputFile::ReadSome(std::span<char> to) {
  const auto got = read(fileno(file_.get()), to.data(), static_cast<unsigned>(to.size()));
  if (got < 0) Fail(KILN_ERROR_IO, "{}", std::strerror(errno));
  return static_cast<size_t>(got);
}

std::string InputFile::ReadAll(size_t most) {
  std::string contents;
  size_t size = 0;
  while (size == contents.size() && size < most) {
    contents.resize(std::min(most, (2 * size) + 4096));
    size += Read(std::span(contents).subspan(size));
  }
  contents.resize(size);
  return contents;
}

std::optional<Walker::Entry> Walker::Next() {
  while (!pending_.empty()) {
    std::string path = std::move(pending_.back());
    pending_.pop_back();
    if (skip_ && skip_(path)) continue;
    std::error_code error;
    // Whatever cannot be examined fails again when it is opened, with the reason.
    if (path == "-" || !fs::is_directory(ToPath(path), error)) return Entry{std::move(path)};
    error = Enter(ToPath(path));
    if (error) return Entry{std::move(path), error.message()};
  }
  return std::nullopt;
}

std::error_code Walker::Enter(const fs::path& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code unknown;
    if (!IsLink(entry->path()) && !entry->is_other(unknown)) paths.push_back(ToText(*entry));
  }
  std::ranges::sort(paths);
  pending_.insert(pending_.end(), paths.rbegin(), paths.rend());
  return error;
}

}  // namespace kiln::impl::tools
