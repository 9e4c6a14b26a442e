#include "optim/model.hpp"

#include <cstring>
#include <numeric>
#include <random>

#include "optim/engine.hpp"
#include "optim/float16.hpp"

namespace kiln::test {
namespace {

constexpr uint8_t kCanary = 0x5a;

using optim::ElementBytes;

void Encode(float value, uint32_t type, uint8_t* to) {
  if (type == KILN_FLOAT32) {
    std::memcpy(to, &value, 4);
    return;
  }
  uint16_t bits = type == KILN_FLOAT16 ? optim::ToFloat16(value) : optim::ToBfloat16(value);
  if (type == KILN_INT8 || type == KILN_INT16) bits = static_cast<int16_t>(value);
  std::memcpy(to, &bits, ElementBytes(type));
}

float Decode(const uint8_t* from, uint32_t type) {
  uint32_t bits = 0;
  std::memcpy(&bits, from, ElementBytes(type));
  if (type == KILN_FLOAT32) return std::bit_cast<float>(bits);
  if (type == KILN_INT8) return static_cast<int8_t>(bits);
  if (type == KILN_INT16) return static_cast<int16_t>(bits);
  const auto narrow = static_cast<uint16_t>(bits);
  return type == KILN_FLOAT16 ? optim::FromFloat16(narrow) : optim::FromBfloat16(narrow);
}

}  // namespace

Model::Model(kiln_context* context, const ModelLayout& layout)
    : tensors(layout.sizes.size(), Sized<kiln_optim_tensor>()),
      count(std::accumulate(layout.sizes.begin(), layout.sizes.end(), uint64_t{0})),
      gap_(layout.gap) {
  Add(context, layout, kP, layout.p_type);
  Add(context, layout, kG, layout.g_type);
  Add(context, layout, kM, layout.moment_type);
  Add(context, layout, kV, layout.moment_type);
  if (layout.amsgrad) Add(context, layout, kMaxV, KILN_FLOAT32);
  if (layout.p_type == KILN_BFLOAT16) {
    Add(context, layout, kMaster, layout.further_bits);
  } else if (layout.p_type == KILN_FLOAT16) {
    Add(context, layout, kMaster, KILN_FLOAT32);
  } else if (layout.copy_type != KILN_FLOAT32) {
    Add(context, layout, kCopy, layout.copy_type);
  }
  if (layout.moment_type == KILN_INT8) Add(context, layout, kScales, KILN_INT8);
  if (layout.shows_steps) Add(context, layout, kStep, KILN_FLOAT32);
}

void Model::Add(kiln_context* context, const ModelLayout& layout, Field field, uint32_t type) {
  std::vector<uint64_t> sizes = layout.sizes;
  for (uint64_t& size : sizes) {
    if (field == kScales) size = KILN_OPTIM_SCALES(size);
    if (field == kStep) size = 1;
  }
  const uint64_t total = std::accumulate(sizes.begin(), sizes.end(), uint64_t{0});
  uint64_t offset = 0;
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (i == 0 || layout.separate) {
      const uint64_t elements =
          layout.separate ? sizes[i] + (2 * gap_) : total + ((tensors.size() + 1) * gap_);
      buffers_.push_back(NewBuffer(context, std::max(elements, uint64_t{1}) * ElementBytes(type)));
      offset = gap_;
    }
    tensors[i].*field = {buffers_.back().get(), offset, sizes[i], type, 0};
    tensors[i].group = i;
    offset += sizes[i] + gap_;
  }
  fields_.push_back(field);
  Set(field, Floats(total));
}

void Model::Set(Field field, const Floats& values) {
  const auto add_count = [&](uint64_t sum, const kiln_optim_tensor& t) {
    return sum + (t.*field).count;
  };
  BOOST_TEST_REQUIRE(values.size() ==
                     std::accumulate(tensors.begin(), tensors.end(), uint64_t{0}, add_count));
  const float* next = values.data();
  for (const kiln_optim_tensor& tensor : tensors) {
    const kiln_optim_array& array = tensor.*field;
    const uint64_t size = ElementBytes(array.type);
    Bytes bytes((array.count + 2 * gap_) * size, kCanary);
    for (uint64_t i = 0; i < array.count; ++i)
      Encode(*next++, array.type, &bytes[(gap_ + i) * size]);
    Check(
        kiln_buffer_write(array.buffer, (array.offset - gap_) * size, bytes.data(), bytes.size()));
  }
}

Floats Model::Get(Field field) const {
  Floats values;
  for (const kiln_optim_tensor& tensor : tensors) {
    const kiln_optim_array& array = tensor.*field;
    const uint64_t size = ElementBytes(array.type);
    Bytes bytes((array.count + 2 * gap_) * size);
    Check(kiln_buffer_read(array.buffer, (array.offset - gap_) * size, bytes.data(), bytes.size()));
    for (uint64_t i = 0; i < array.count; ++i) {
      values.push_back(Decode(&bytes[(gap_ + i) * size], array.type));
    }
    const Bytes canaries(gap_ * size, kCanary);
    BOOST_TEST(std::ranges::equal(canaries, std::span(bytes).first(canaries.size())));
    BOOST_TEST(std::ranges::equal(canaries, std::span(bytes).last(canaries.size())));
  }
  return values;
}

std::string Model::Digest() const {
  std::string digest;
  for (const Field field : fields_) {
    Floats values = Get(field);
    std::ranges::replace_if(values, [](float value) { return std::isnan(value); }, NAN);
    digest +=
        Sha256({reinterpret_cast<const uint8_t*>(values.data()), 4 * values.size()}).substr(0, 12) +
        " ";
  }
  return digest;
}

std::vector<kiln_optim_array> Model::gradients() const {
  std::vector<kiln_optim_array> arrays(tensors.size());
  std::ranges::transform(tensors, arrays.begin(), &kiln_optim_tensor::g);
  return arrays;
}

Floats RandomFloats(uint64_t seed, uint64_t count, float deviation) {
  std::mt19937_64 random(seed);
  std::normal_distribution<float> normal;
  Floats values(count);
  for (float& value : values) value = normal(random) * deviation;
  return values;
}

kiln_optim_clipping ClippingOf(double max_norm, double grad_scale, uint32_t norm,
                               uint32_t on_nonfinite) {
  kiln_optim_clipping clipping = KILN_OPTIM_CLIPPING_DEFAULTS;
  clipping.max_norm = max_norm;
  clipping.grad_scale = grad_scale;
  clipping.norm = norm;
  clipping.on_nonfinite = on_nonfinite;
  return clipping;
}

kiln_optim_state StateOf(kiln_optimizer* optimizer) {
  auto state = Sized<kiln_optim_state>();
  Check(kiln_optim_get_state(optimizer, &state));
  return state;
}

}  // namespace kiln::test
