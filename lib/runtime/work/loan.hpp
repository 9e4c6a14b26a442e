#pragma once

#include "kiln/kiln.h"

namespace kiln::impl {

// Stands for memory that the client lent. When its last owner lets go, the client is told.
class Loan {
 public:
  Loan() = default;
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    if (release_ != nullptr) release_(user_data_);
  }

  // Call it once nothing can fail any more: a call that fails has borrowed nothing.
  void Begin(kiln_release_callback release, void* user_data) {
    release_ = release;
    user_data_ = user_data;
  }
  // Without a callback, the client takes the memory back as soon as its call or its handle has
  // ended.
  [[nodiscard]] bool has_callback() const { return release_ != nullptr; }

 private:
  kiln_release_callback release_ = nullptr;
  void* user_data_ = nullptr;
};

}  // namespace kiln::impl
