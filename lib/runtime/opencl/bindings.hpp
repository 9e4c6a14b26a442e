// OpenCL's C++ bindings at version 1.2, and their errors in words.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>

#include <string>

#include "core/error.hpp"

namespace kiln::impl {

inline bool IsShortage(cl_int code) {
  return code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES ||
         code == CL_OUT_OF_HOST_MEMORY || code == CL_INVALID_BUFFER_SIZE;
}

inline std::string Describe(const cl::Error& error) {
  const char* meaning = "";
  if (IsShortage(error.err())) meaning = " (out of memory or resources)";
  if (error.err() == CL_DEVICE_NOT_AVAILABLE) meaning = " (the device is not available)";
  return fmt::format("{} failed with OpenCL error {}{}", error.what(), error.err(), meaning);
}

inline kiln_status StatusOf(const cl::Error& error) {
  const cl_int code = error.err();
  if (IsShortage(code)) return KILN_ERROR_OUT_OF_MEMORY;
  // Some drivers finish compiling, or find that a kernel does not fit, only at its first use.
  const bool refused = code == CL_INVALID_KERNEL || code == CL_INVALID_PROGRAM_EXECUTABLE ||
                       code == CL_INVALID_WORK_GROUP_SIZE || code == CL_INVALID_WORK_ITEM_SIZE;
  return refused ? KILN_ERROR_BUILD : KILN_ERROR_DEVICE;
}

// Turns the bindings' exceptions into Kiln's.
auto Translated(const auto& call) {
  try {
    return call();
  } catch (const cl::Error& error) {
    throw Failure(StatusOf(error), Describe(error));
  }
}

// Makes a call of the C API fail as the bindings do.
inline void RequireSuccess(cl_int result, const char* function) {
  if (result != CL_SUCCESS) throw cl::Error(result, function);
}

}  // namespace kiln::impl
