#pragma once

#include <fmt/core.h>

#include <utility>

#include "kiln/failure.hpp"

namespace kiln::impl {

// The message should name the cause and, where there is one, the remedy.
template <typename... Args>
[[noreturn]] void Fail(kiln_status status, fmt::format_string<Args...> format, Args&&... args) {
  throw Failure(status, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace kiln::impl
