// Starting a program, for this folder alone.
#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <vector>

#ifndef __linux__
extern char** environ;
#endif

namespace kiln::impl::posix {

// The child has our streams, apart from those that are changed here.
class Spawner {
 public:
  Spawner() { posix_spawn_file_actions_init(&actions_); }
  Spawner(const Spawner&) = delete;
  Spawner& operator=(const Spawner&) = delete;
  ~Spawner() { posix_spawn_file_actions_destroy(&actions_); }

  void Discard(int stream) {
    posix_spawn_file_actions_addopen(&actions_, stream, "/dev/null", O_RDWR, 0);
  }
  void Redirect(int stream, int to) { posix_spawn_file_actions_adddup2(&actions_, to, stream); }

  // A name without a slash is looked for on the PATH. Zero if it did not start; errno says why.
  pid_t Start(const std::string& program, const std::vector<std::string>& arguments) {
    std::vector<char*> argv{const_cast<char*>(program.c_str())};
    for (const std::string& word : arguments) argv.push_back(const_cast<char*>(word.c_str()));
    argv.push_back(nullptr);
    pid_t child = 0;
    errno = posix_spawnp(&child, argv[0], &actions_, nullptr, argv.data(), environ);
    return errno == 0 ? child : 0;
  }

 private:
  posix_spawn_file_actions_t actions_{};
};

}  // namespace kiln::impl::posix
