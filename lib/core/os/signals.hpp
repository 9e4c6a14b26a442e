#pragma once

#include <memory>

namespace kiln::impl {

// Drivers built on LLVM install signal handlers when they load or compile, and some of those
// swallow the signal. The destructor puts back the program's handlers that were replaced.
class KeptSignalHandlers {
 public:
  KeptSignalHandlers();
  KeptSignalHandlers(const KeptSignalHandlers&) = delete;
  KeptSignalHandlers& operator=(const KeptSignalHandlers&) = delete;
  ~KeptSignalHandlers();

 private:
  struct Handlers;
  std::unique_ptr<Handlers> handlers_;
};

}  // namespace kiln::impl
