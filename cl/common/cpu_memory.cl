// Prefetches, streaming stores and unaligned vectors, for the CPU shapes.
//
// A compiler may know a builtin that its back end lacks, as simulators and Mesa do. So the host
// defines NATIVE_VECTORS only for a processor whose driver reports vector instructions.
// There is no inline assembly here: even an empty statement crashes pocl 6.0.
#pragma once

#include "macros.cl"

#if defined(NATIVE_VECTORS) && HAS_BUILTIN(__builtin_prefetch)
// OpenCL's own prefetch() does nothing on pocl or on Intel's runtime.
#define PREFETCH(address) __builtin_prefetch((const void*)(size_t)(address), 0, 3)
#define PREFETCH_TO_L2(address) __builtin_prefetch((const void*)(size_t)(address), 0, 2)
#else
#define PREFETCH(address)
#define PREFETCH_TO_L2(address)
#endif

// Streaming stores are weakly ordered on x86, and another thread may use the memory next. So a
// kernel that uses them finishes with END_STREAMING.
#if defined(NATIVE_VECTORS) && HAS_BUILTIN(__builtin_nontemporal_store)
#define STREAM(value, address) __builtin_nontemporal_store(value, address)
#if defined(__SSE__) && HAS_BUILTIN(__builtin_ia32_sfence)
#define END_STREAMING() __builtin_ia32_sfence()
#else
#define END_STREAMING() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#endif
#else
#define STREAM(value, address) (*(address) = (value))
#define END_STREAMING()
#endif

// vloadn and vstoren, which pocl 3.1 would do in pieces.
#if defined(NATIVE_VECTORS) && defined(__clang__) && !defined(PLAIN)
#define UNALIGNED(type, n)                    \
  struct __attribute__((packed, may_alias)) { \
    PASTE(type, n) vector;                    \
  }
#define LOAD_VECTOR(type, n, address) (((__global const UNALIGNED(type, n)*)(address))->vector)
#define STORE_VECTOR(type, n, value, address) \
  (((__global UNALIGNED(type, n)*)(address))->vector = (value))
#else
#define LOAD_VECTOR(type, n, address) PASTE(vload, n)(0, address)
#define STORE_VECTOR(type, n, value, address) PASTE(vstore, n)(value, 0, address)
#endif
