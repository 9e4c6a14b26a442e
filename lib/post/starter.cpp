#include "post/starter.hpp"

namespace kiln::impl::post {

void Starter::Begin(const Plan& plan, EngineOptions options) {
  starting_ = std::async(std::launch::async, [this, plan, given = std::move(options),
                                              at_work = std::make_shared<AtWork>()] {
    return std::make_unique<CheckedEngine>(context_, plan, closing_, given);
  });
}

std::unique_ptr<CheckedEngine> Starter::Await(const Control& control) {
  WaitForThread(control);
  return starting_.get();
}

void Starter::Discard(const Control& control) {
  if (!is_starting()) return;
  WaitForThread(control);
  starting_ = {};
}

void Starter::WaitForThread(const Control& control) {
  control.WaitUntil(
      [&] { return starting_.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
}

}  // namespace kiln::impl::post
