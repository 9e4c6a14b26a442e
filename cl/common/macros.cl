// Every program has two forms. With PLAIN it is OpenCL C 1.2 and nothing more, for drivers that
// stumble over hints. So each hint or builtin stands behind a macro that PLAIN turns off.
#pragma once

#ifndef __cplusplus  // dialect.cuh and host_dialect.hpp have their own.
// A kernel of a program that lib/runtime/programs/family.cpp builds, and defines GROUP for.
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define LARGE_KERNEL KERNEL  // One that needs up to 128 registers.
#define SMALL_KERNEL KERNEL  // One that is fastest if it is held to 64.
// Declares a work-group's variable. A pointer to it is __local.
#define GROUP_SHARED __local
#define GLOBAL_POINTER(address) ((__global void*)(address))
#define SPLAT(type, value) ((type)(value))
#if defined(__clang__) && !defined(PLAIN)
// Vectors of any length, and casts between them.
#define VECTOR(element, lanes) __attribute__((ext_vector_type(lanes)))
#define BITS_AS(type, vector) __builtin_astype(vector, type)
#define NATIVE_LONG long  // What x86's builtins take for 64 bits.
#endif

#ifdef PLAIN
// Not static. An optimiser may write a work-group's variable into a static function in place of the
// parameter, and pocl 3.1 then lets all work-groups share that variable.
#define INLINE
#elif defined(__NO_INLINE__)
// Mesa's front end does not optimise, and its back end inlines everything. Inlining before that
// hides the types of private arrays and structs, which then stay in scratch memory.
#define INLINE static
#else
#define INLINE static inline __attribute__((always_inline))
#endif
#endif

// pocl compiles three copies of a kernel's body, and one of a function that is OUT_OF_LINE. So CPU
// shapes keep their long loops in such functions, which must not ask for a work-item's ids.
#ifdef PLAIN
#define OUT_OF_LINE static
#define UNROLLED
#define ROLLED
#elif defined(KILN_ON_HOST)
#define OUT_OF_LINE static __attribute__((noinline))
#define UNROLLED _Pragma("GCC unroll 16")
#define ROLLED
#else
#define OUT_OF_LINE static __attribute__((noinline))
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#endif

#if defined(__has_builtin) && !defined(PLAIN)
#define HAS_BUILTIN(name) __has_builtin(name)
#else
#define HAS_BUILTIN(name) 0
#endif

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)
