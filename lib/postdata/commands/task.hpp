#pragma once

#include <map>
#include <memory>
#include <optional>

#include "core/abi.hpp"
#include "postdata/pool/device_pool.hpp"
#include "postdata/storage/writer.hpp"

KILN_RELEASED_UP_TO(kiln_postdata_options, user_data);
KILN_RELEASED_UP_TO(kiln_postdata_state, nonce_value);
KILN_RELEASED_UP_TO(kiln_postdata_sampling, user_data);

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

// The next functions settle a task's parameters from what the client asked for, the metadata, the
// key and the labels. Each fails with KILN_ERROR_MISMATCH where these contradict each other.

void RequireAgreement(const Place& place, const Parameters& stored, const Requested& requested);
void RequireKeyOf(const std::optional<KeyFile>& key, const std::optional<Id>& node_id);

// Returns the parameters of a directory that has metadata, and is to stay as it is.
Parameters StoredParameters(const Directory& directory, const Requested& requested);

// Returns those of a directory that may be new, grow or shrink. It may set `task.needs_key`.
Parameters ParametersForInit(Task& task);

// Fills in mainnet's values for those that are zero, and validates the result.
Layout NewLayout(Layout requested);

// Fails if a data file is unreadable, or if there are labels and none that it probes is right.
void RequireMatchingLabels(const Directory& directory, const Parameters& parameters);

// Fails unless each file that holds labels shows one of this identity's.
void RequireOwnLabels(const Directory& directory, Parameters parameters);

// A crash can leave a torn label, zeros or junk at the end of a file, and length is the only record
// of progress. So the ends are recomputed before anything is built on them.

// Returns, for each file of the task's range that ends badly, the number of labels before the
// trouble. It changes nothing. Damage that goes deeper than a crash could is a KILN_ERROR_DAMAGED.
std::map<uint64_t, uint64_t> FindBadTails(Task& task, const Directory& directory);

// Fails unless each file still ends in the right label. Call it at the end of a job.
void RequireSoundEnds(Task& task);

}  // namespace kiln::impl::postdata
