#pragma once

#include <deque>
#include <string>

#include "core/clock.hpp"
#include "kiln/postdata.h"
#include "postdata/format/layout.hpp"

namespace kiln::impl::postdata {

// The user's callbacks.
struct Listener {
  decltype(kiln_postdata_options::progress) on_progress = nullptr;
  decltype(kiln_postdata_options::notice) on_notice = nullptr;
  decltype(kiln_postdata_options::starting) on_starting = nullptr;
  decltype(kiln_postdata_options::file_finished) on_file_finished = nullptr;
  void* user_data = nullptr;

  void Notice(const std::string& message) const {
    if (on_notice != nullptr) on_notice(user_data, message.c_str());
  }

  void FileFinished(uint64_t file) const {
    if (on_file_finished != nullptr) on_file_finished(user_data, file, FileName(file).c_str());
  }
};

// Reports one phase, with its rate and the time left.
class Progress {
 public:
  Progress(const Listener& listener, uint64_t phase, uint64_t done_before, uint64_t total)
      : listener_(listener), phase_(phase), done_before_(done_before), total_(total) {}

  void SetFile(uint64_t file) { file_ = file; }
  // `done` counts from the start of this run.
  void Report(uint64_t done);

 private:
  struct Sample {
    double seconds;
    uint64_t done;
  };

  const Listener& listener_;
  uint64_t phase_;
  uint64_t done_before_;
  uint64_t total_;
  uint64_t file_ = UINT64_MAX;
  Stopwatch clock_;
  std::deque<Sample> samples_;
};

}  // namespace kiln::impl::postdata
