#pragma once

// The function that a shim's own definition hides.
#ifdef _WIN32
#include "core/os/system.hpp"
#define NEXT(name) \
  reinterpret_cast<decltype(&(name))>(kiln::impl::SharedLibrary("OpenCL.dll").Symbol(#name))
#else
#include <dlfcn.h>
#define NEXT(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))
#endif
