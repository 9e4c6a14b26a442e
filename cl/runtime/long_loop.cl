// One long loop, whose result shows how many turns it made. lib/runtime/programs/long_loop.cpp has
// the same step.
#define GROUP 1
#define PLAIN

#include "../common/launch.cl"

KERNEL long_loop(__global uint* result, uint turns, LAUNCH_PARAMETERS) {
  uint state = 1;
  for (uint turn = 0; turn < turns; ++turn) state = (state ^ state >> 15) * 0x2c1b3c6du + 1;
  *result = state;
}
