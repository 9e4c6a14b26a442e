#pragma once

#include <fmt/core.h>

#include <deque>
#include <utility>

#include "core/clock.hpp"
#include "kiln/postdata.h"
#include "postdata/format/layout.hpp"

namespace kiln::impl::postdata {

// Calls the client's callbacks, if there are any.
struct Listener {
  template <typename... Args>
  void Notice(fmt::format_string<Args...> format, Args&&... args) const {
    if (options.notice == nullptr) return;
    options.notice(options.user_data, fmt::format(format, std::forward<Args>(args)...).c_str());
  }

  void FileFinished(uint64_t file) const {
    if (options.file_finished == nullptr) return;
    options.file_finished(options.user_data, file, FileName(file).c_str());
  }

  kiln_postdata_options options{};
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
