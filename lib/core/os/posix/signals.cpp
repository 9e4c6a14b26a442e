#include "core/os/system.hpp"

#include <dlfcn.h>

#include <array>
#include <csignal>

namespace kiln::impl {
namespace {

constexpr int kStandardSignals = 32;

// Returns the module that holds the handler, or null for SIG_DFL and SIG_IGN.
const void* ModuleOf(const struct sigaction& action) {
  Dl_info module{};
  return dladdr(reinterpret_cast<void*>(action.sa_handler), &module) != 0 ? module.dli_fbase
                                                                          : nullptr;
}

}  // namespace

struct KeptSignalHandlers::Handlers {
  std::array<struct sigaction, kStandardSignals> of{};
};

KeptSignalHandlers::KeptSignalHandlers() : handlers_(std::make_unique<Handlers>()) {
  for (int signal = 1; signal < kStandardSignals; ++signal) {
    sigaction(signal, nullptr, &handlers_->of[signal]);
  }
}

KeptSignalHandlers::~KeptSignalHandlers() {
  for (int signal = 1; signal < kStandardSignals; ++signal) {
    const struct sigaction& before = handlers_->of[signal];
    struct sigaction now{};
    sigaction(signal, nullptr, &now);
    if (now.sa_handler == before.sa_handler) continue;
    // Only a handler from another module is undone. The program itself may have changed the others,
    // on another thread.
    const void* const owner = ModuleOf(before);
    const void* const intruder = ModuleOf(now);
    if (owner != nullptr && intruder != nullptr && intruder != owner)
      sigaction(signal, &before, nullptr);
  }
}

}  // namespace kiln::impl
