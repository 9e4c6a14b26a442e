#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace kiln::impl {

using Path = std::filesystem::path;

// These convert between paths and UTF-8. On Windows, Path's own conversions would assume another
// code page. Elsewhere the bytes stay as they are.
Path ToPath(std::string_view text);
std::string ToText(const Path& path);

// A path that may start at an open directory. It then leads into that very directory, even if
// another one has taken its name.
class Place {
 public:
  struct Anchor;  // An open directory; each system defines it.

  Place(Path path) : path_(path), rest_(std::move(path)) {}

  // This says whether the last name of the path may be a link.
  enum class Links : uint8_t { kFollow, kRefuse };
  // Returns nothing if the directory does not exist.
  [[nodiscard]] std::optional<Place> OpenAsDirectory(Links links = Links::kFollow) const;
  // Returns false once a directory from OpenAsDirectory has been removed, moved or replaced.
  [[nodiscard]] bool IsStillAtPath() const;

  [[nodiscard]] Place operator/(const Path& name) const {
    return {anchor_, path_ / name, rest_ / name};
  }
  [[nodiscard]] Place parent() const { return {anchor_, path_.parent_path(), rest_.parent_path()}; }

  // Returns the whole path, as the user gave it.
  [[nodiscard]] const Path& path() const { return path_; }
  // Returns null if the path starts at the working directory.
  [[nodiscard]] const Anchor* anchor() const { return anchor_.get(); }
  [[nodiscard]] Path from_anchor() const { return rest_.empty() ? "." : rest_; }

 private:
  Place(std::shared_ptr<const Anchor> anchor, Path path, Path rest)
      : anchor_(std::move(anchor)), path_(std::move(path)), rest_(std::move(rest)) {}

  std::shared_ptr<const Anchor> anchor_;
  Path path_;
  Path rest_;
};

std::string QuotePath(const Place& place);

}  // namespace kiln::impl
