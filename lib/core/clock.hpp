#pragma once

#include <chrono>

namespace kiln::impl {

// Drivers' own event times are not to be trusted: Apple Silicon's are off by about 42 times.
class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace kiln::impl
