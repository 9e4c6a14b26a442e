#include "kiln_post/journal.hpp"

#include <fmt/chrono.h>

#include <chrono>
#include <ctime>

#include "common/tool.hpp"

namespace kiln::impl::tools {

void SayWithTime(std::string_view message) {
  Say(message, fmt::format("{:%Y-%m-%dT%H:%M:%S}Z ", fmt::gmtime(std::time(nullptr))));
}

Journal::Journal(std::string first_state)
    : state_(std::move(first_state)), thread_([this] { Run(); }) {}

Journal::~Journal() {
  {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Journal::SetState(std::string state, bool has_rate) {
  const std::scoped_lock lock(mutex_);
  state_ = std::move(state);
  has_rate_ = has_rate;
  changed_.notify_all();
}

void Journal::Run() {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, std::chrono::seconds(3), [&] { return is_closed_; });
  for (bool has_said_rate = false; !is_closed_;) {
    SayWithTime(state_);
    has_said_rate = has_said_rate || has_rate_;
    changed_.wait_for(lock, std::chrono::minutes(1),
                      [&] { return is_closed_ || (has_rate_ && !has_said_rate); });
  }
}

}  // namespace kiln::impl::tools
