// Statuses as exceptions, and sized structs.
#pragma once

#include <exception>
#include <stdexcept>
#include <string>

#include "kiln/kiln.h"

namespace kiln {

class Failure : public std::runtime_error {
 public:
  Failure(kiln_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  [[nodiscard]] kiln_status status() const { return status_; }

 private:
  kiln_status status_;
};

inline void Check(kiln_status status) {
  if (status != KILN_OK) throw Failure(status, kiln_last_error());
}

// A zeroed Kiln struct with its struct_size set.
template <typename Struct>
Struct Sized() {
  Struct value{};
  value.struct_size = sizeof value;
  return value;
}

namespace detail {

// Keeps a callback's first exception until the C call has returned, since none may cross the C API.
class Relay {
 public:
  // A callback that throws cancels `control`, which may be null.
  explicit Relay(kiln_control* control = nullptr) : control_(control) {}

  template <typename Callback, typename... Arguments>
  void Call(const Callback& callback, const Arguments&... arguments) noexcept {
    try {
      if (callback && !thrown_) callback(arguments...);
    } catch (...) {
      thrown_ = std::current_exception();
      kiln_control_cancel(control_);
    }
  }

  // Rethrows a callback's exception, or else checks the status of the call that ran the callbacks.
  void Check(kiln_status status) const {
    if (thrown_) std::rethrow_exception(thrown_);
    kiln::Check(status);
  }

 private:
  kiln_control* control_;
  std::exception_ptr thrown_;
};

}  // namespace detail
}  // namespace kiln
