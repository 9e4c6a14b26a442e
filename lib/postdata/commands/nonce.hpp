// The nonce: the smallest qualifying label, or else the lowest qualifying index past the data.
//
// A recorded nonce is the best of all labels on disk. That holds after any crash, because a better
// one is saved before its labels are written, and a scan saves only once it has read everything.
#pragma once

#include <optional>

#include "postdata/commands/task.hpp"

namespace kiln::impl::postdata {

// Returns the index with its recomputed hash, if it qualifies.
std::optional<post::Solution> Qualify(const Parameters& parameters, std::optional<uint64_t> index);

std::optional<post::Solution> Better(const Layout& layout, const std::optional<post::Solution>& a,
                                     const std::optional<post::Solution>& b);

// Returns the recorded nonce if it holds up, and otherwise scans all of the directory's labels.
std::optional<post::Solution> BestStoredNonce(const Task& task, const Directory& directory);

// Records the best nonce among the stored labels of the requested range.
void FindNonce(Task& task);

// Writes a locked directory's metadata.
class NonceKeeper {
 public:
  // Keeps the unknown keys, the search position and the part of `previous`.
  NonceKeeper(Task& task, const std::optional<Metadata>& previous);

  // The next save records this part.
  void SetPart(const std::optional<FileRange>& part) { metadata_.part = part; }

  // Saves the metadata with this nonce, or with none.
  void Start(const std::optional<post::Solution>& nonce);
  // Saves the candidate if it is better.
  void Offer(const std::optional<post::Solution>& candidate);
  // Call it once all files exist: the directory is then no part, and must have a nonce. The search
  // for one can be interrupted and continued.
  void Complete();

 private:
  void SearchPastData();
  void Reload();
  void Save();

  Task& task_;
  Writer& writer_;
  Metadata metadata_;
  std::optional<post::Solution> best_;
};

}  // namespace kiln::impl::postdata
