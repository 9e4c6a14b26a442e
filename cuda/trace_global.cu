#include "../cl/common/dialect.cuh"

namespace kiln::dialect {
#include "../cl/trace/global/global_gpu.cl"
}
