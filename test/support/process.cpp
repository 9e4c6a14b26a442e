#include "support/process.hpp"

#include <fcntl.h>
#include <re2/re2.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "core/clock.hpp"
#include "core/log.hpp"

namespace kiln::test {

std::string ToolPath(const std::string& name) {
  return name.starts_with("kiln-") ? fmt::format("{}/tools/{}", KILN_BUILD_ROOT, name) : name;
}

Process::Process(const std::string& program, const Words& arguments, const Words& environment,
                 const std::string& input) {
  Words words = Words{"env"} + environment + Words{ToolPath(program)} + arguments;
  std::vector<char*> argv(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  WriteFile(streams_.root / "0", input);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {0, 1, 2}) {
    const fs::path file = streams_.root / std::to_string(stream);
    posix_spawn_file_actions_addopen(&actions, stream, file.c_str(), O_RDWR | O_CREAT, 0600);
  }
  const int error = posix_spawnp(&id_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  BOOST_TEST_REQUIRE(error == 0);
}

Process::~Process() {
  if (id_ == 0) return;
  Signal(SIGTERM);
  waitpid(id_, nullptr, 0);
}

void Process::Signal(int number) const { kill(id_, number); }

std::string Process::out() const { return ReadFile(streams_.root / "1"); }

std::string Process::err() const { return ReadFile(streams_.root / "2"); }

Exit Process::Wait() {
  int status = 0;
  rusage usage{};
  wait4(std::exchange(id_, 0), &status, 0, &usage);
  Exit exit{.status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
            .out = out(),
            .err = err(),
            .peak_bytes = static_cast<uint64_t>(usage.ru_maxrss) * 1024};
  const RE2 notice(fmt::format("kiln-[a-z-]+: {}\n", kCompilingNotice));
  exit.compiling_notices = RE2::GlobalReplace(&exit.err, notice, "");
  return exit;
}

Words WithoutOpenCl() {
  const fs::path empty = fs::path(KILN_BUILD_ROOT) / "test" / "no-drivers";
  fs::create_directories(empty);
  return {"OCL_ICD_VENDORS=" + empty.string()};
}

Words Preloading(const std::string& shim) {
  // By name, since LD_PRELOAD cannot take a path with a space in it.
  return {fmt::format("LD_PRELOAD=lib{}-shim.so", shim),
          fmt::format("LD_LIBRARY_PATH={}/test/shims", KILN_BUILD_ROOT)};
}

Words WithTwoGpus() {
  return Preloading("opencl") +
         Words{"POCL_DEVICES=pthread pthread", "SHIM_GPU=apart", "KILN_VARIANT=cpu"};
}

Words WithCardThatLogs() {
  return Preloading("opencl") + Words{"SHIM_GPU=discrete", "KILN_LOG=debug"};
}

void WaitUntil(const std::function<bool()>& condition) {
  for (const Stopwatch waited; !condition();) {
    if (waited.seconds() > 120) BOOST_FAIL("the condition never came true");
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

}  // namespace kiln::test
