#include "../cl/common/dialect.cuh"

namespace kiln::dialect {
#include "../cl/trace/trace_gpu.cl"
}
