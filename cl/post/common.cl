// Shared by every label kernel. A batch passes through three stages:
//   expand (pbkdf2.cl) -> ROMix (one of the shapes) -> finish (pbkdf2.cl)
// Between them each label has 128 contiguous bytes of `state`.
#pragma once

#include "../common/macros.cl"
#include "shared.h"

// No buffer may pass the device's allocation limit, yet one launch must reach all of the scratch
// memory to keep the device full. So a kernel takes 64 pointers; unused ones are null.
// clang-format off
#define EIGHT_BUFFERS(F, high) \
  F(high##0) F(high##1) F(high##2) F(high##3) F(high##4) F(high##5) F(high##6) F(high##7)
#define EVERY_BUFFER(F) \
  EIGHT_BUFFERS(F, 00) EIGHT_BUFFERS(F, 01) EIGHT_BUFFERS(F, 02) EIGHT_BUFFERS(F, 03) \
  EIGHT_BUFFERS(F, 04) EIGHT_BUFFERS(F, 05) EIGHT_BUFFERS(F, 06) EIGHT_BUFFERS(F, 07)
// clang-format on
#define BUFFER_PARAMETER(octal) , __global uint4* scratch##octal
#define BUFFER_CHOICE(octal) get_group_id(0) / groups_per_buffer == octal ? scratch##octal:

// The last parameters of a ROMix kernel. A work-group owns `group_pieces` 16-byte pieces.
#define SCRATCH_PARAMETERS ulong group_pieces, uint groups_per_buffer EVERY_BUFFER(BUFFER_PARAMETER)

// This work-group's scratch.
#define GROUP_SCRATCH \
  ((EVERY_BUFFER(BUFFER_CHOICE) scratch000) + get_group_id(0) % groups_per_buffer * group_pieces)
