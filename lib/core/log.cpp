#include "core/log.hpp"

#include <array>
#include <cstdio>
#include <mutex>
#include <shared_mutex>

#include "core/os/system.hpp"
#include "core/text.hpp"

namespace kiln::impl {
namespace {

constexpr std::array kLevelNames{"off", "error", "warning", "info", "debug"};

int LevelFromEnvironment() {
  const std::string wanted = Lower(Environment("KILN_LOG"));
  if (wanted.empty()) return 0;
  for (size_t level = 0; level < kLevelNames.size(); ++level) {
    if (std::string_view(kLevelNames.at(level)).starts_with(wanted) ||
        wanted == std::to_string(level)) {
      return static_cast<int>(level);
    }
  }
  return KILN_LOG_INFO;  // Whoever set it wants to see something.
}

}  // namespace

struct Logger::Sink {
  Sink(kiln_log_callback function, void* data) : callback(function), user_data(data) {}

  kiln_log_callback callback;
  void* user_data;
  std::shared_mutex mutex;
  bool is_connected = true;
};

Logger::Logger(kiln_log_callback callback, void* user_data)
    : sink_(std::make_shared<Sink>(callback, user_data)),
      level_(callback != nullptr ? KILN_LOG_DEBUG : LevelFromEnvironment()) {}

void Logger::Disconnect() const {
  const std::unique_lock lock(sink_->mutex);
  sink_->is_connected = false;
}

void Logger::Write(int level, const std::string& message) const {
  if (sink_->callback != nullptr) {
    const std::shared_lock lock(sink_->mutex);
    if (sink_->is_connected) sink_->callback(sink_->user_data, level, message.c_str());
  } else {
    const char* name = kLevelNames.at(static_cast<size_t>(level));
    std::fputs(fmt::format("kiln: {}: {}\n", name, message).c_str(), stderr);
  }
}

}  // namespace kiln::impl
