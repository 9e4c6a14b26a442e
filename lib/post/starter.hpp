#pragma once

#include <future>
#include <memory>

#include "post/checks/checked_engine.hpp"

namespace kiln::impl::post {

// Starts an engine on a thread of its own, since a driver that is compiling cannot be cancelled.
// After a cancelled wait the thread goes on, and a later wait gets its engine.
class Starter {
 public:
  explicit Starter(const Context& context) : context_(context) {}
  Starter(const Starter&) = delete;
  Starter& operator=(const Starter&) = delete;
  ~Starter() { closing_.Cancel(); }

  [[nodiscard]] bool is_starting() const { return starting_.valid(); }

  // No other may be starting.
  void Begin(const Plan& plan, EngineOptions options);
  // Throws what the engine's start threw.
  std::unique_ptr<CheckedEngine> Await(const Control& control);
  // Waits for any that is starting, and drops it.
  void Discard(const Control& control);

 private:
  void WaitForThread(const Control& control);

  const Context& context_;
  Control closing_;
  std::future<std::unique_ptr<CheckedEngine>> starting_;
};

}  // namespace kiln::impl::post
