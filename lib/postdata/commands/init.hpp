#pragma once

#include <optional>

#include "postdata/commands/nonce.hpp"
#include "postdata/commands/parameters.hpp"
#include "postdata/pool/device_pool.hpp"

namespace kiln::impl::postdata {

// Creates, continues, grows or shrinks a directory.
class Job {
 public:
  // Makes every check before it changes anything. Afterwards the metadata is current, and each
  // file of the range holds a sound beginning of its labels. A `team` of 0 is a job on its own.
  Job(const Path& path, const RequestedParameters& requested, DevicePool& pool, uint64_t team);

  [[nodiscard]] bool leads() const { return writer_ && writer_->lock().leads(); }

  // Everything that was requested for.
  void Run();

  void RequireSpace() const { directory_.RequireSpace(parameters_.layout, range_); }
  void Fill(FileRange files);
  void OfferNonce(uint64_t index);
  void SearchForNonce() { nonce_->Complete(pool_); }

 private:
  void Prepare(const RequestedParameters& requested, uint64_t team);
  void RequireNoExcess(bool shrink) const;
  void Cut(std::map<uint64_t, uint64_t> bad_tails, bool shrinks);
  [[nodiscard]] std::optional<FileRange> PartAfterwards() const;

  DevicePool& pool_;
  std::unique_ptr<Writer> writer_;
  Directory directory_;
  Parameters parameters_;
  FileRange range_;
  std::unique_ptr<NonceKeeper> nonce_;
};

}  // namespace kiln::impl::postdata
