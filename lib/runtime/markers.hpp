// Files that tell a later run that this one ended in the middle of something.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/os/file.hpp"

namespace kiln {

// A locked file that is removed at the end of its scope. If the process dies first, the system
// drops the lock and the file stays. Where it cannot be written, there is simply no marker.
class Marker {
 public:
  // Its name starts with `prefix`. `text` must not be empty.
  Marker(const std::optional<Place>& directory, const std::string& prefix, const std::string& text);
  Marker(const Marker&) = delete;
  Marker& operator=(const Marker&) = delete;
  ~Marker();

 private:
  std::optional<Place> place_;
  std::unique_ptr<File> file_;
};

// Calls `note` with the text of each marker whose process has died, and then removes it. Runs that
// start together may all note the same one.
void CollectAbandonedMarkers(const Place& directory, const std::string& prefix,
                             const std::function<void(const std::string& text)>& note);

}  // namespace kiln
