#include "../cl/common/dialect.cuh"

namespace kiln::dialect {
#include "../cl/optim/optim_gpu.cl"
}
