// The commands behind kiln/postdata.h, which says what each does. Each has a file in this folder.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "postdata/commands/nonce.hpp"

namespace kiln::impl::postdata {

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
