#pragma once

#include "kiln/kiln.hpp"
#include "kiln_post/arguments.hpp"
#include "kiln_post/display.hpp"

namespace kiln::impl::tools {

// Holds what a library call needs: devices, callbacks, and a control that SIGINT and SIGTERM
// cancel. Only one may exist at a time, and the arguments and the display must outlive it.
class Runner {
 public:
  Runner(const Arguments& arguments, Display& display);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  [[nodiscard]] const postdata::Options& options() const { return options_; }
  [[nodiscard]] Display& display() { return display_; }

  // Returns the exit status for the signal that arrived, or 0.
  static int InterruptedStatus();

 private:
  Display& display_;
  postdata::Options options_;
};

}  // namespace kiln::impl::tools
