#include "optim/model.hpp"

#include <cstring>
#include <numeric>
#include <random>

#include "optim/float16.hpp"

namespace kiln::test {
namespace {

constexpr uint8_t kCanary = 0x5a;

uint64_t ElementBytes(uint32_t type) { return type == KILN_FLOAT32 ? 4 : 2; }

void Encode(float value, uint32_t type, uint8_t* to) {
  if (type == KILN_FLOAT32) {
    std::memcpy(to, &value, 4);
    return;
  }
  const uint16_t bits = type == KILN_FLOAT16 ? optim::ToFloat16(value) : optim::ToBfloat16(value);
  std::memcpy(to, &bits, 2);
}

float Decode(const uint8_t* from, uint32_t type) {
  uint32_t bits = 0;
  std::memcpy(&bits, from, ElementBytes(type));
  if (type == KILN_FLOAT32) return std::bit_cast<float>(bits);
  const auto narrow = static_cast<uint16_t>(bits);
  return type == KILN_FLOAT16 ? optim::FromFloat16(narrow) : optim::FromBfloat16(narrow);
}

}  // namespace

Model::Model(kiln_context* context, const ModelLayout& layout)
    : tensors(layout.sizes.size(), Sized<kiln_optim_tensor>()),
      count(std::accumulate(layout.sizes.begin(), layout.sizes.end(), uint64_t{0})),
      gap_(layout.gap),
      fields_{kP, kG, kM, kV} {
  if (layout.amsgrad) fields_.push_back(kMaxV);
  if (layout.copy_type != KILN_FLOAT32) fields_.push_back(kCopy);
  for (const Field field : fields_) {
    uint32_t type = field == kG ? layout.g_type : uint32_t{KILN_FLOAT32};
    if (field == kCopy) type = layout.copy_type;
    uint64_t offset = 0;
    for (size_t i = 0; i < tensors.size(); ++i) {
      if (i == 0 || layout.separate) {
        const uint64_t elements =
            layout.separate ? layout.sizes[i] + (2 * gap_) : count + ((tensors.size() + 1) * gap_);
        buffers_.push_back(
            NewBuffer(context, std::max(elements, uint64_t{1}) * ElementBytes(type)));
        offset = gap_;
      }
      tensors[i].*field = {buffers_.back().get(), offset, layout.sizes[i], type, 0};
      tensors[i].group = i;
      offset += layout.sizes[i] + gap_;
    }
    Set(field, Floats(count));
  }
}

void Model::Set(Field field, const Floats& values) {
  BOOST_TEST_REQUIRE(values.size() == count);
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
        Sha256({reinterpret_cast<const uint8_t*>(values.data()), 4 * count}).substr(0, 12) + " ";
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

kiln_optim_state StateOf(kiln_optimizer* optimizer) {
  auto state = Sized<kiln_optim_state>();
  Check(kiln_optim_get_state(optimizer, &state));
  return state;
}

}  // namespace kiln::test
