// Reading what another program prints.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace kiln::impl::tools {

// The program shares our standard error, and reads `input`. No shell sees the arguments.
// Failures are KILN_ERROR_IO.
class ProgramOutput {
 public:
  // A name without a folder is looked for on the PATH.
  ProgramOutput(const std::string& name, const std::vector<std::string>& arguments,
                std::string input = "");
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

// Runs a program to its end. Returns its output, or nothing if its exit status is not 0.
inline std::optional<std::string> OutputOf(const std::string& name,
                                           const std::vector<std::string>& arguments) {
  ProgramOutput program(name, arguments);
  std::string output;
  std::array<char, 4096> piece{};
  while (const size_t got = program.ReadSome(piece)) output.append(piece.data(), got);
  if (!program.Wait()) return std::nullopt;
  return output;
}

}  // namespace kiln::impl::tools
