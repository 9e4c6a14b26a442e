// Reading what another program prints. For the tools.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace kiln::impl {

// The program shares our standard error, and has no standard input. No shell sees the arguments.
// Failures are KILN_ERROR_IO.
class ProgramOutput {
 public:
  // `name` is looked for on the PATH.
  ProgramOutput(const std::string& name, const std::vector<std::string>& arguments);
  ProgramOutput(const ProgramOutput&) = delete;
  ProgramOutput& operator=(const ProgramOutput&) = delete;
  // Stops the program, unless it has been waited for.
  ~ProgramOutput();

  // Reads whatever has arrived, and returns 0 only at the end of the output.
  size_t ReadSome(std::span<char> to);
  // Waits for the program, and returns whether it exited with 0. Call it only once.
  bool Wait();

 private:
  struct Native;
  std::unique_ptr<Native> native_;
};

}  // namespace kiln::impl
