#pragma once

#include <sys/types.h>

#include <functional>

#include "support/support.hpp"

namespace kiln::test {

using Words = std::vector<std::string>;

inline Words operator+(Words a, const Words& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

struct Exit {
  int status;  // Negative for a signal.
  std::string out;
  std::string err;  // Without the notice of compiling, which depends on what has run before.
  uint64_t peak_bytes = 0;  // Of resident memory, in it or in any one of its children.
  int compiling_notices = 0;
};

// `program` is one of Kiln's tools, or is looked for on the path. `environment` holds NAME=value.
class Process {
 public:
  Process(const std::string& program, const Words& arguments, const Words& environment = {},
          const std::string& input = "");
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void Signal(int number) const;
  [[nodiscard]] std::string out() const;
  [[nodiscard]] std::string err() const;
  Exit Wait();

 private:
  TemporaryDirectory streams_;
  pid_t id_ = 0;
};

std::string ToolPath(const std::string& name);

inline Exit Run(const std::string& program, const Words& arguments, const Words& environment = {},
                const std::string& input = "") {
  return Process(program, arguments, environment, input).Wait();
}

// Environments.
Words WithoutOpenCl();
Words Preloading(const std::string& shim);
// Two of pocl's devices pose as GPUs, and keep their quick kernels.
Words WithTwoGpus();

// pocl poses as a card with memory of its own. Its log tells whether it was used.
Words WithCardThatLogs();

// Polls, and fails the test after two minutes.
void WaitUntil(const std::function<bool()>& condition);

}  // namespace kiln::test
