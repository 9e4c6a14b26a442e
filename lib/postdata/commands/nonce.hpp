// The nonce: the smallest qualifying label, or else the lowest qualifying index past the data.
//
// A recorded nonce is the best of all labels on disk. That holds after any crash, because a better
// one is saved before its labels are written, and a scan saves only once it has read everything.
#pragma once

#include <optional>

#include "postdata/pool/device_pool.hpp"
#include "postdata/storage/directory.hpp"
#include "postdata/storage/writer.hpp"

namespace kiln::impl::postdata {

// The index with its recomputed hash, if it qualifies.
std::optional<post::Solution> Qualify(const Parameters& parameters, std::optional<uint64_t> index);

std::optional<post::Solution> Better(const Layout& layout, const std::optional<post::Solution>& a,
                                     const std::optional<post::Solution>& b);

// The best of the labels stored in the range, recomputed so that damage cannot win.
std::optional<post::Solution> ScanForNonce(const Directory& directory, const Parameters& parameters,
                                           FileRange range, const DevicePool& pool);

// The best of all the directory's labels: the recorded nonce if it holds up, else by a scan.
std::optional<post::Solution> BestStoredNonce(const Directory& directory,
                                              const Parameters& parameters, const DevicePool& pool);

// Writes a locked directory's metadata.
class NonceKeeper {
 public:
  // Keeps the unknown keys, the search position and the part of `previous`.
  NonceKeeper(Writer& writer, const Parameters& parameters,
              const std::optional<Metadata>& previous);

  // For the next save.
  void SetPart(const std::optional<FileRange>& part) { metadata_.part = part; }

  // Saves the metadata with this nonce, or with none.
  void Start(const std::optional<post::Solution>& nonce);
  // Saves the candidate if it is better.
  void Offer(const std::optional<post::Solution>& candidate);
  // For when all files exist: the directory is then no part, and must have a nonce. Can be
  // interrupted and continued.
  void Complete(DevicePool& pool);

 private:
  void SearchPastData(DevicePool& pool);
  void Reload();
  void Save();

  Writer& writer_;
  Metadata metadata_;
  std::optional<post::Solution> best_;
};

}  // namespace kiln::impl::postdata
