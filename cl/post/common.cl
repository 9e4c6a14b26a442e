// Shared by every label kernel. A batch passes through three stages:
//   expand (pbkdf2.cl) -> ROMix (one of the shapes) -> finish (pbkdf2.cl)
// Between them each label has 128 contiguous bytes of `state`.
#pragma once

#include "../common/macros.cl"
#include "shared.h"

// No buffer may pass the device's allocation limit, yet one launch must reach all of the scratch
// memory to keep the device full. So a kernel takes 8 * BUFFER_EIGHTS + BUFFER_ONES pointers, which
// are numbered in octal.
// clang-format off
#define FIRST_0(F, high)
#define FIRST_1(F, high) FIRST_0(F, high) F(high##0)
#define FIRST_2(F, high) FIRST_1(F, high) F(high##1)
#define FIRST_3(F, high) FIRST_2(F, high) F(high##2)
#define FIRST_4(F, high) FIRST_3(F, high) F(high##3)
#define FIRST_5(F, high) FIRST_4(F, high) F(high##4)
#define FIRST_6(F, high) FIRST_5(F, high) F(high##5)
#define FIRST_7(F, high) FIRST_6(F, high) F(high##6)
#define FIRST_8(F, high) FIRST_7(F, high) F(high##7)
#define EIGHTS_0(F)
#define EIGHTS_1(F) EIGHTS_0(F) FIRST_8(F, 00)
#define EIGHTS_2(F) EIGHTS_1(F) FIRST_8(F, 01)
#define EIGHTS_3(F) EIGHTS_2(F) FIRST_8(F, 02)
#define EIGHTS_4(F) EIGHTS_3(F) FIRST_8(F, 03)
#define EIGHTS_5(F) EIGHTS_4(F) FIRST_8(F, 04)
#define EIGHTS_6(F) EIGHTS_5(F) FIRST_8(F, 05)
#define EIGHTS_7(F) EIGHTS_6(F) FIRST_8(F, 06)
#define EIGHTS_8(F) EIGHTS_7(F) FIRST_8(F, 07)
// clang-format on
#define LAST_ONES(F, high) PASTE(FIRST_, BUFFER_ONES)(F, high)
#define EVERY_BUFFER(F) PASTE(EIGHTS_, BUFFER_EIGHTS)(F) LAST_ONES(F, PASTE(0, BUFFER_EIGHTS))
#define BUFFER_PARAMETER(octal) , __global uint4* scratch##octal
#define BUFFER_ARGUMENT(octal) , scratch##octal
#define BUFFER_CHOICE(octal) get_group_id(0) / groups_per_buffer == octal ? scratch##octal:

// The last parameters of a ROMix kernel. A work-group owns `group_pieces` 16-byte pieces.
#define SCRATCH_PARAMETERS ulong group_pieces, uint groups_per_buffer EVERY_BUFFER(BUFFER_PARAMETER)
#define SCRATCH_ARGUMENTS group_pieces, groups_per_buffer EVERY_BUFFER(BUFFER_ARGUMENT)

// This work-group's scratch memory begins here.
#define GROUP_SCRATCH \
  ((EVERY_BUFFER(BUFFER_CHOICE) scratch000) + get_group_id(0) % groups_per_buffer * group_pieces)
