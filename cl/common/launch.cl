// The device's side of Queue::Launch, which splits long work into several launches, and can shut
// work out of the client's memory.
#pragma once

#include "gate.h"
#include "macros.cl"

// The last parameters of every kernel. This launch runs the work-groups from `first_group` to
// `last_group` of the whole work. `gate` is null unless the work may have to be shut out.
#define LAUNCH_PARAMETERS __global uint *gate, uint first_group, uint last_group
#define LAUNCH_ARGUMENTS gate, first_group, last_group

// These ids count in the whole work. Use them in place of get_group_id and get_global_id.
#define GROUP_ID ((ulong)first_group + get_group_id(0))
#define ITEM_ID (GROUP_ID * GROUP + get_local_id(0))

// On a processor, a kernel touches the client's memory only between ENTER_GATE, which returns from
// the kernel if the host has closed the gate, and LEAVE_GATE.
//
// pocl miscompiles such a return before a barrier, and 7.1 puts barriers of its own into some loops
// of a fixed length. Such a kernel asks ENTERS_GATE, and goes on with no work if it may not. Its
// work-items all get the same answer, since the gate cannot close while one of them is inside.
#ifdef GATED
#define GATE_COUNTER (gate + get_group_id(0) / 16 % kGateCounters * kGateCounterWords)
#define ENTERS_GATE() (gate == 0 || atomic_inc(GATE_COUNTER) < kGateClosed)
#define LEAVE_GATE()                 \
  if (gate != 0) {                   \
    mem_fence(CLK_GLOBAL_MEM_FENCE); \
    atomic_dec(GATE_COUNTER);        \
  }
#else
#define ENTERS_GATE() true
#define LEAVE_GATE()
#endif
#define ENTER_GATE() \
  if (!ENTERS_GATE()) return
