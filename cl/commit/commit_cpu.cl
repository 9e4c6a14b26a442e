// The CPU shape.
#define WIDTH 16

#include "lanes_cpu.cl"
#include "tiles.cl"
#include "tree.cl"
