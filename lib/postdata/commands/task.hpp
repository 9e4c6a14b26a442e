#pragma once

#include <memory>
#include <optional>

#include "postdata/pool/device_pool.hpp"
#include "postdata/storage/writer.hpp"

namespace kiln::impl::postdata {

// The parameters that the client gave. One that is zero or empty was not given.
struct Requested {
  std::optional<Id> node_id;
  std::optional<Id> commitment_atx_id;
  Layout layout;
  uint32_t n = 0;
};

// What every command works with: the client's options, the devices, and one directory.
struct Task {
  // Validates the options, but does not touch the directory yet.
  Task(const kiln_postdata_options* theirs, uint32_t allowed_flags);

  [[nodiscard]] bool Has(uint32_t flag) const { return (options.flags & flag) != 0; }
  [[nodiscard]] const Layout& layout() const { return parameters.layout; }

  // Locks the directory, if it exists, and then looks at it. A `team` of 0 is a job on its own.
  void Lock(uint64_t team = 0);
  // Creates and locks a directory that Lock did not find. Fails if another job has used it since.
  void Create(uint64_t team = 0);
  // Sets `parameters`, and `range` to the files that the client asked for.
  void Settle(const Parameters& settled);
  // Fails if the metadata or one of the files is a link to nothing, unless the client allows that.
  void RequireLinkTargets(FileRange files) const;

  // These tell the user what matters before the work starts.
  void NoteBrokenLinks(const Directory& examined) const;
  void NoteRangeBeyondPart() const;
  void AnnounceStart() const;

  const kiln_postdata_options options;
  const Path path;
  const Requested requested;
  const Listener listener{options};
  DevicePool pool{options};

  std::unique_ptr<Writer> writer;  // Null unless the directory is locked.
  Directory directory;
  Parameters parameters;
  bool needs_key = false;  // Nobody named an identity, so parameters.node_id is not set yet.
  FileRange range;
};

Path CheckedPath(const char* text, const char* name);

}  // namespace kiln::impl::postdata
