// The device's side of lib/runtime/receipts.hpp: how a launch shows that it ran, and was right.
#pragma once

#include "macros.cl"

// The last parameters of a kernel that Queue::LaunchSigned launches.
#define RECEIPT_PARAMETERS __global uint *ledger, uint ticket

#define SIGN_RECEIPT(signatures) atomic_add(ledger, ticket*(signatures))

// Some launches have one more work-group than their work needs, whose number they get as the
// parameter `check_group`. It runs the same instructions as the others, on data whose answer the
// host knows.
#define IS_CHECK_GROUP (get_group_id(0) == check_group)
