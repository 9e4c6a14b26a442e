#pragma once

#include <list>
#include <map>
#include <mutex>
#include <vector>

#include "core/clock.hpp"
#include "core/sizes.hpp"
#include "kiln_post/display.hpp"
#include "kiln_post/status.hpp"

namespace kiln::impl::tools {

// Hands a team's unfinished files to its ranks, and reports the progress of the whole job. A file
// that has been begun goes only to a rank that sees the longest piece of it: any rank on a shared
// directory, and the one that began it on local ones.
class Dispenser {
 public:
  static constexpr uint64_t kNoFile = kUnlimited;

  // `lengths` holds each rank's view of every file, rank after rank.
  Dispenser(const std::vector<Status::File>& files, std::vector<uint64_t> lengths, uint64_t first,
            uint64_t end, ProgressStyle style);

  [[nodiscard]] uint64_t bytes_needed() const { return total_bytes_ - done_bytes_; }

  // A rank asks once it has finished its previous file. It gets no file that it lacks the room for.
  uint64_t Next(int rank, uint64_t free_bytes);

 private:
  struct Pending {
    uint64_t file;
    uint64_t longest;
    uint64_t missing;
  };

  void Finish(int rank, const Pending& finished);

  size_t file_count_;
  std::vector<uint64_t> lengths_;
  Display display_;
  bool quiet_;
  std::mutex mutex_;
  std::list<Pending> pending_;
  std::map<int, Pending> running_;
  uint64_t total_bytes_ = 0;
  uint64_t done_bytes_ = 0;
  uint64_t new_bytes_ = 0;
  Stopwatch clock_;
};

}  // namespace kiln::impl::tools
