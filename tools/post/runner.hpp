#pragma once

#include <vector>

#include "kiln/kiln.hpp"
#include "kiln/postdata.h"
#include "post/arguments.hpp"
#include "post/display.hpp"

namespace kiln::tools {

// Everything that a library call needs: devices, callbacks, and a control that SIGINT and SIGTERM
// cancel. One at a time. It refers to the arguments and the display.
class Runner {
 public:
  Runner(const Arguments& arguments, Display& display);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  [[nodiscard]] const kiln_postdata_options& options() const { return options_; }
  [[nodiscard]] Display& display() { return display_; }

  // The exit status for the signal that arrived, or 0.
  static int InterruptedStatus();

 private:
  const Arguments& arguments_;
  Display& display_;
  std::vector<uint32_t> providers_;
  UniqueControl control_ = MakeControl();
  std::vector<UniqueContext> owners_;
  std::vector<kiln_context*> contexts_;
  kiln_postdata_options options_ = Sized<kiln_postdata_options>();
};

}  // namespace kiln::tools
