#pragma once

#include <functional>

#include "runtime/backend.hpp"

namespace kiln::impl {

class Context;

// An OpenCL queue or a CUDA stream of the client's, which has been checked.
struct ClientQueue {
  uint32_t provider;
  Api api;
  std::function<std::unique_ptr<Backend>(const Context&)> connect;
};

}  // namespace kiln::impl
