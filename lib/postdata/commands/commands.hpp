// The commands behind kiln/postdata.h, which says what each does. Each has a file in this folder.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "postdata/commands/task.hpp"

namespace kiln::impl::postdata {

// The nonce: the smallest qualifying label, or else the lowest qualifying index past the data.
//
// A recorded nonce is the best of all labels on disk. That holds after any crash, because a better
// one is saved before its labels are written, and a scan saves only once it has read everything.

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

// Creates, continues, grows or shrinks a directory.
class Job : public Task {
 public:
  // Makes every check before it changes anything. Afterwards the metadata is current, and each
  // file of the range holds a sound beginning of its labels. A `team` of 0 is a job on its own.
  Job(const kiln_postdata_options* theirs, uint64_t team);

  [[nodiscard]] bool leads() const { return writer && writer->lock().leads(); }

  // Does the whole job. A team's members call the steps below instead.
  void Run();

  void RequireSpace() const { directory.RequireSpace(layout(), range); }
  void Fill(FileRange files);
  void OfferNonce(uint64_t index);
  void SearchForNonce() { nonce_->Complete(); }

 private:
  void Prepare(uint64_t team);
  void RequireNoExcess() const;
  void NoteOddParameters() const;
  void Cut(std::map<uint64_t, uint64_t> bad_tails);
  [[nodiscard]] std::optional<FileRange> PartAfterwards() const;

  std::unique_ptr<NonceKeeper> nonce_;
};

// `labels_checked` is set also when damage makes this fail.
void Verify(Task& task, const kiln_postdata_sampling& sampling, uint64_t& labels_checked);

struct Finding {
  uint64_t kind;  // KILN_POSTDATA_MISSING_FILE and so on.
  uint64_t file;
};

// Mends what Verify found, writing only labels that differ. If wrong parameters explain the
// findings better than damage does, it fails with KILN_ERROR_MISMATCH and changes nothing.
void Repair(Task& task, std::span<const Finding> findings);

void Merge(const kiln_postdata_options* options, std::span<const Path> parts);
void Reset(Task& task);

}  // namespace kiln::impl::postdata
