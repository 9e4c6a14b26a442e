#pragma once

#include "kiln/kiln.hpp"
#include "kiln_post/arguments.hpp"
#include "kiln_post/display.hpp"

namespace kiln::impl::tools {

// Everything that a library call needs: devices, callbacks, and a control that SIGINT and SIGTERM
// cancel. One at a time. It refers to the arguments and the display.
class Runner {
 public:
  Runner(const Arguments& arguments, Display& display);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  [[nodiscard]] const postdata::Options& options() const { return options_; }
  [[nodiscard]] Display& display() { return display_; }

  // The exit status for the signal that arrived, or 0.
  static int InterruptedStatus();

 private:
  Display& display_;
  postdata::Options options_;
};

}  // namespace kiln::impl::tools
