#include "../cl/common/dialect.cuh"

namespace kiln::dialect {
#include "../cl/scan/scan_gpu.cl"
}
