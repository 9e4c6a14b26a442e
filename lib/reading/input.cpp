#include "reading/input.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/error.hpp"
#include "core/os/file.hpp"

namespace kiln::impl {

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

std::optional<uint64_t> InputFile::RegularSize() const {
  struct stat facts{};
  if (fstat(fileno(file_.get()), &facts) != 0 || !S_ISREG(facts.st_mode)) return std::nullopt;
  return facts.st_size;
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

Walker::Walker(const std::vector<std::string>& paths, Wants wants) : wants_(std::move(wants)) {
  for (const std::string& path : paths) {
    // Whatever cannot be examined fails again when it is opened, with the reason.
    std::error_code unknown;
    const bool is_folder = path != "-" && fs::is_directory(ToPath(path), unknown);
    pending_.push_back({.entry = {.path = path}, .is_folder = is_folder});
  }
  std::ranges::reverse(pending_);
}

std::optional<Walker::Entry> Walker::Next() {
  while (!pending_.empty()) {
    Pending next = std::move(pending_.back());
    pending_.pop_back();
    if (!wants_(next.entry)) continue;
    if (!next.is_folder) return std::move(next.entry);
    if (const std::error_code error = Enter(next.entry)) {
      next.entry.error = error.message();
      return std::move(next.entry);
    }
  }
  return std::nullopt;
}

std::error_code Walker::Enter(const Entry& folder) {
  const std::string& given = folder.folder.empty() ? folder.path : folder.folder;
  const auto before = std::ssize(pending_);
  std::error_code error;
  for (fs::directory_iterator child(ToPath(folder.path), error), end; !error && child != end;
       child.increment(error)) {
    std::error_code unknown;
    // is_other would ask the system again, where the other two know the answer from the listing.
    const bool is_link = IsLink(child->path());
    const bool is_folder = !is_link && child->is_directory(unknown);
    const bool is_odd =
        is_link || (!is_folder && !child->is_regular_file(unknown) && child->is_other(unknown));
    pending_.push_back({.entry = {.path = ToText(*child), .folder = given, .is_odd = is_odd},
                        .is_folder = is_folder});
  }
  std::sort(pending_.begin() + before, pending_.end(),
            [](const Pending& a, const Pending& b) { return a.entry.path > b.entry.path; });
  return error;
}

}  // namespace kiln::impl
