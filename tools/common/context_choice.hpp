#pragma once

#include <future>

#include "common/tool.hpp"
#include "core/os/system.hpp"

namespace kiln::impl::tools {

// Gives the providers that the user named for scanning. If the user named none, it begins with the
// host, and looks for devices only once there has been so much text that one might win its start
// back.
class ContextChoice {
 public:
  // Starts to open the provider, which takes about as long as loading the rules does.
  explicit ContextChoice(const std::string& providers)
      : may_look_for_devices_(providers.empty() && Environment("KILN_VARIANT").empty()),
        context_(std::async(std::launch::async,
                            [providers, on_host = may_look_for_devices_ || providers == "host"] {
                              return on_host ? Context::OnHost() : OpenContext(providers);
                            })) {}

  // Returns the context for so many more bytes of text.
  Context For(uint64_t bytes) {
    // The host scans this in about the time that a card's driver takes to load.
    constexpr uint64_t kWorthALook = 512 * kMiB;
    bytes_ += bytes;
    if (may_look_for_devices_ && bytes_ > kWorthALook) {
      may_look_for_devices_ = false;
      context_ = std::async(std::launch::deferred, [] { return OpenContext(std::string()); });
    }
    return context_.get();
  }

 private:
  bool may_look_for_devices_;
  std::shared_future<Context> context_;
  uint64_t bytes_ = 0;
};

}  // namespace kiln::impl::tools
