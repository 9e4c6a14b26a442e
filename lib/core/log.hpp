#pragma once

#include <fmt/core.h>

#include <memory>
#include <string>
#include <utility>

#include "kiln/kiln.h"

namespace kiln::impl {

// The tools show these two of the library's messages, since they explain a pause.
inline constexpr const char* kTuningNotice =
    "tuning for this GPU; this takes up to a minute, and later runs reuse the result";
inline constexpr const char* kCompilingNotice =
    "compiling kernels; this takes a few seconds, and later runs reuse them";

class Logger {
 public:
  // With no callback, writes to standard error at the level in KILN_LOG.
  Logger(kiln_log_callback callback, void* user_data);

  template <typename... Args>
  void operator()(int level, fmt::format_string<Args...> format, Args&&... args) const {
    if (level <= level_) Write(level, fmt::format(format, std::forward<Args>(args)...));
  }

  // Once this returns, neither this logger nor a copy of it calls the callback.
  void Disconnect() const;

 private:
  struct Sink;

  void Write(int level, const std::string& message) const;

  std::shared_ptr<Sink> sink_;
  int level_;
};

}  // namespace kiln::impl
