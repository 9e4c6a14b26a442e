// The device's side of lib/runtime/faults/ledger.hpp: how a launch shows that it ran, and was
// right.
#pragma once

#include "launch.cl"

// The last parameters of a kernel that Queue::LaunchSigned launches.
#define RECEIPT_PARAMETERS __global uint *ledger, uint ticket, LAUNCH_PARAMETERS
#define RECEIPT_ARGUMENTS ledger, ticket, LAUNCH_ARGUMENTS

#define SIGN_RECEIPT(signatures) atomic_add(ledger, ticket*(signatures))

// Every such kernel has this before any return. It shows that the launch reached its last
// work-group.
#define SIGN_LAUNCH() \
  if (GROUP_ID == last_group && get_local_id(0) == 0) SIGN_RECEIPT(1)

// Some work has one more work-group than it needs, whose number it gets as the parameter
// `check_group`. That runs the same instructions as the others, on data whose answer the host
// knows.
#define IS_CHECK_GROUP (GROUP_ID == check_group)
