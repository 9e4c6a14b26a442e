// Preloaded to allow only SHIM_THREADS more threads at a time. The system's own limit would not
// bind root, and would count the user's other processes.
#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <memory>

#include "shims/next.hpp"

namespace {

std::atomic<int> running = 0;

struct Task {
  ~Task() { --running; }

  void* (*start)(void*);
  void* argument;
};

void* RunTask(void* task) {
  const std::unique_ptr<Task> own(static_cast<Task*>(task));
  return own->start(own->argument);
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*start)(void*),
                   void* argument) noexcept {
  const char* const limit = std::getenv("SHIM_THREADS");
  const int others = running++;
  std::unique_ptr<Task> task(new (std::nothrow) Task{start, argument});
  if (limit != nullptr && others >= std::atoi(limit)) return EAGAIN;
  return NEXT(pthread_create)(thread, attributes, RunTask, task.release());
}
