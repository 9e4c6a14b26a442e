// A child of fork has only the thread that forked. Whatever the others had locked stays locked.
#pragma once

#include <cstdint>

namespace kiln::impl {

// A thread holds one of these while it works inside the library.
class AtWork {
 public:
  AtWork() noexcept;
  AtWork(const AtWork&) = delete;
  AtWork& operator=(const AtWork&) = delete;
  ~AtWork();
};

// Tells whether the process has been forked since this object was made, and we are in the child.
class ForkWatch {
 public:
  ForkWatch() noexcept;

  [[nodiscard]] bool has_forked() const;
  // This counts only the forks during which a thread held an AtWork.
  [[nodiscard]] bool has_forked_in_mid_call() const;

 private:
  uint64_t forks_;
  uint64_t forks_in_mid_call_;
};

}  // namespace kiln::impl
