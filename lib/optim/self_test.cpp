#include "optim/self_test.hpp"

#include <cmath>
#include <numeric>
#include <vector>

#include "core/error.hpp"
#include "kiln/kiln.hpp"
#include "kiln/optim.h"

namespace kiln::optim {
namespace {

bool Near(double actual, double expected, double scale) {
  return std::fabs(actual - expected) <= 16 * 0x1p-24 * scale;
}

}  // namespace

// A first step has a closed form: m = (1 - beta1) g, v = (1 - beta2) g^2, and p moves by lr.
void SelfTest(kiln_context& context, Depth depth) {
  // A tail, and arrays that start off any vector boundary. Together they pass a whole chunk.
  const uint64_t count = depth == Depth::kBrief ? 1031 : 12345;
  std::vector<float> values(4 * count);
  double squares = 0;
  for (uint64_t i = 0; i < count; ++i) {
    values[i] = 1 + (static_cast<float>(i % 7) / 8);
    const float g = values[count + i] = static_cast<float>(i % 101) - 50.5F;
    squares += double{g} * g;
  }
  const uint64_t bytes = values.size() * sizeof(float);
  const UniqueBuffer buffer = MakeBuffer(&context, bytes);
  Check(kiln_buffer_write(buffer.get(), 0, values.data(), bytes));
  auto tensor = Sized<kiln_optim_tensor>();
  uint64_t offset = 0;
  for (kiln_optim_array* array : {&tensor.p, &tensor.g, &tensor.m, &tensor.v}) {
    *array = {buffer.get(), std::exchange(offset, offset + count), count, KILN_FLOAT32, 0};
  }

  double whole_norm = 0;
  const kiln_optim_array everything{buffer.get(), 0, values.size(), KILN_FLOAT32, 0};
  Check(kiln_optim_norm(&context, &everything, 1, KILN_NORM_L2, &whole_norm));

  const kiln_optim_group group = KILN_OPTIM_GROUP_DEFAULTS;
  const kiln_optim_clipping clipping = KILN_OPTIM_CLIPPING_DEFAULTS;
  const UniqueOptimizer optimizer = MakeOptimizer(&context, {&tensor, 1});
  Check(kiln_optim_step(optimizer.get(), &group, 1, &clipping));
  Check(kiln_optim_scale(&context, &tensor.g, 1, -2));
  auto state = Sized<kiln_optim_state>();
  Check(kiln_optim_get_state(optimizer.get(), &state));
  std::vector<float> after(values.size());
  Check(kiln_buffer_read(buffer.get(), 0, after.data(), bytes));

  const double norm = std::sqrt(squares);
  const double expected_whole =
      std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
  bool right = state.steps == 1 && Near(state.norm, norm, norm) &&
               Near(whole_norm, expected_whole, expected_whole);
  for (uint64_t i = 0; i < count; ++i) {
    const double g = values[count + i] / (norm + 1e-6);
    const double p = (values[i] * (1 - (group.lr * group.weight_decay))) -
                     (group.lr * g / (std::fabs(g) + group.eps));
    const double m = (1 - group.beta1) * g;
    const double v = (1 - group.beta2) * g * g;
    right = right && Near(after[i], p, p) && after[count + i] == -2 * values[count + i] &&
            Near(after[(2 * count) + i], m, std::fabs(m)) && Near(after[(3 * count) + i], v, 2 * v);
  }
  if (!right) {
    Fail(KILN_ERROR_DEVICE, "{} fails the known answers for AdamW; do not use it", context.title());
  }
}

}  // namespace kiln::optim
