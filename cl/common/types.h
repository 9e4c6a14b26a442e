// Lets each family's shared.h serve both the kernels and the host, so that its structs are written
// once.
#pragma once

#if defined(__cplusplus) && !defined(KILN_CUDA)
#define KILN_HOST
#include <cstdint>
// What a field holds in a struct that the host makes.
#define HOST_DEFAULT(value) = value
#else
typedef uchar uint8_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef uint uint32_t;
typedef ulong uint64_t;
#define HOST_DEFAULT(value)
#endif
