#pragma once

#include <mutex>

#include "secrets/decode/encoded.hpp"
#include "secrets/locate/admission.hpp"

namespace kiln::impl::secrets {

// A compiled config. It serves any number of searches, on any threads.
class Detector {
 public:
  struct Sessions {
    scan::Session rules;
    scan::Session encodings;
  };

  explicit Detector(Config config) : config_(std::move(config)), admission_(config_) {}

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const Admission& admission() const { return admission_; }

  // The sessions of the latest context are kept.
  Sessions On(const Context& context) {
    const std::scoped_lock lock(mutex_);
    if (!sessions_ || sessions_->rules.context().get() != context.get()) {
      sessions_ = {.rules = {context, admission_.compiled()}, .encodings = {context, encodings_}};
    }
    return *sessions_;
  }

 private:
  Config config_;
  Admission admission_;
  scan::Rules encodings_ = CompileEncodings();
  std::mutex mutex_;
  std::optional<Sessions> sessions_;
};

}  // namespace kiln::impl::secrets
