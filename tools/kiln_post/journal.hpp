#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace kiln::impl::tools {

// Prints a line on standard error, behind the time in UTC and the tool's name.
void SayWithTime(std::string_view message);

// Progress for a log file. It says the latest state after a few seconds, when the first one with a
// rate comes, and then once a minute, also when a driver or a disk keeps the job waiting.
class Journal {
 public:
  explicit Journal(std::string first_state);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  void SetState(std::string state, bool has_rate);

 private:
  void Run();

  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_closed_ = false;
  bool has_rate_ = false;
  std::string state_;
  std::thread thread_;
};

}  // namespace kiln::impl::tools
