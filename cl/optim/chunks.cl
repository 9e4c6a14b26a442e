// A work-group takes one chunk of one tensor. This finds it, for both shapes.
#pragma once

#include "known.cl"

// clang-format off
#define EACH_SLOT(F) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10) F(11) F(12) F(13) F(14) F(15)
// clang-format on
#define SLOT_PARAMETER(number) , __global uchar* buffer##number
#define SLOT_ARGUMENT(number) , buffer##number
#define SLOT_CHOICE(number) slot == number ? buffer##number:

#define TABLE_PARAMETERS __global const TableRow *table, uint first_tensor, uint tensor_count
#define TENSOR_PARAMETERS TABLE_PARAMETERS EACH_SLOT(SLOT_PARAMETER)

typedef struct {
  TableRow tensor;  // Its offsets are moved to the chunk's start.
  uint start;       // The index of its first element, modulo 2^32.
  uint length;
} Chunk;

// Pointers to the chunk's first element in each array.
typedef struct {
  __global void *g, *p, *companion, *m, *v, *max_v;
  __global uchar* scales;
} Arrays;

// With ADDRESSES the host may pass a null buffer, and an address as the offset. Tensors in any
// number of allocations then share one launch.
INLINE __global void* locate(__global const void* buffer, ulong offset) {
#ifdef ADDRESSES
  return GLOBAL_POINTER((size_t)buffer + (size_t)offset);
#else
  return (__global uchar*)buffer + offset;
#endif
}

// The buffer that a row's `slots` name for one of its arrays, or null.
INLINE __global uchar* buffer_of(ulong slots, uint array EACH_SLOT(SLOT_PARAMETER)) {
#ifdef KILN_CUDA
  return 0;  // All of CUDA's memory has an address.
#else
  const uint slot = (uchar)(slots >> (array * kSlotBits));
  return EACH_SLOT(SLOT_CHOICE) 0;
#endif
}

// Where one of the arrays of a chunk's tensor begins. `field` has its offset.
#define ARRAY_OF(tensor, array, field)                                               \
  locate(IS_CHECK_GROUP ? (__global uchar*)known->values                             \
                        : buffer_of((tensor).slots, array EACH_SLOT(SLOT_ARGUMENT)), \
         (tensor).field)

// Finds the tensor that has this chunk of the launch.
INLINE __global const TableRow* find_tensor(__global const TableRow* tensors, uint count,
                                            ulong chunk) {
  while (count > 1) {
    const uint lower = count / 2;
    if (tensors[lower].first_chunk <= chunk) tensors += lower;
    count -= lower;
  }
  return tensors;
}

INLINE uint element_bytes(uint type) { return type == kFloat32 ? 4 : type == kInt8 ? 1 : 2; }

INLINE bool has_companion(const Formats f) { return f.p != kFloat32 || f.companion != kFloat32; }

INLINE Chunk my_chunk(TABLE_PARAMETERS, CHECK_PARAMETERS) {
  const bool checks = IS_CHECK_GROUP;
  const ulong chunk = checks ? 0 : GROUP_ID;
  TableRow t =
      *find_tensor(checks ? &known->row : table + first_tensor, checks ? 1 : tensor_count, chunk);
  const ulong index = chunk - t.first_chunk;
  const ulong start = index * kChunk;
  t.first_partial += index;
  t.g += start * element_bytes(t.formats.g);
  t.p += start * element_bytes(t.formats.p);
  t.companion += start * element_bytes(t.formats.companion);
  t.m += start * element_bytes(t.formats.moments);
  t.v += start * element_bytes(t.formats.moments);
  t.max_v += start * sizeof(float);
  t.scales += start / kBlock * 2;
  return (Chunk){t, (uint)start, (uint)min(t.count - start, (ulong)kChunk)};
}
