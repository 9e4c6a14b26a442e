// The GPU shape.
#define WIDTH 1

#include "lanes_gpu.cl"
#include "tiles.cl"
#include "tree.cl"
