// 16-bit parameters with their masters, and moments of 16 and 8 bits.
#include <cmath>
#include <numeric>

#include "optim/model.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

double Mean(const Floats& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// The values of one tensor, from the manual's description of the formats.
Floats MasterOf(const Model& model) {
  const kiln_optim_tensor& tensor = model.tensors.front();
  if (tensor.p.type != KILN_BFLOAT16)
    return model.Get(tensor.p.type == KILN_FLOAT32 ? kP : kMaster);
  Floats values = model.Get(kP);
  const Floats further = model.Get(kMaster);
  for (size_t i = 0; i < values.size(); ++i) {
    const int added = static_cast<int>(further[i]) * (tensor.master.type == KILN_INT8 ? 256 : 1);
    if (values[i] != 0) values[i] = std::bit_cast<float>(std::bit_cast<int32_t>(values[i]) + added);
  }
  return values;
}

Floats MomentOf(const Model& model, Field field) {
  Floats values = model.Get(field);
  if (model.tensors.front().m.type != KILN_INT8) return values;
  const Floats scales = model.Get(kScales);
  const int codes = field == kM ? 128 : 256;
  for (size_t i = 0; i < values.size(); ++i) {
    const int scale = static_cast<int>(scales[(i / 16 * 2) + (field == kM ? 0 : 1)]) & 255;
    const int code = static_cast<int>(values[i]) & (codes - 1);
    const auto size = std::bit_cast<float>((code + std::max((8 * scale) + 8 - codes, 0)) << 20);
    values[i] = field == kV ? size : std::copysign(code == 0 ? 0 : size, values[i]);
  }
  return values;
}

struct OneTensor {
  OneTensor(uint64_t size, uint32_t p_type, uint32_t moment_type)
      : model(context.get(), {.sizes = {size},
                              .p_type = p_type,
                              .moment_type = moment_type,
                              .further_bits = moment_type == KILN_INT8 ? KILN_INT8 : KILN_INT16}) {}

  void Steps(int count) const {
    for (int i = 0; i < count; ++i) Check(kiln_optim_step(optimizer.get(), &group, 1, nullptr));
  }
  void Fill(Field field, float value) { model.Set(field, Floats(model.count, value)); }

  UniqueContext context = Open(VariantUnderTest());
  Model model;
  UniqueOptimizer optimizer = MakeOptimizer(context.get(), model.tensors);
  kiln_optim_group group = KILN_OPTIM_GROUP_DEFAULTS;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(optim_small_state)

// With so many elements, some masters lie exactly between two weights.
BOOST_AUTO_TEST_CASE(a_master_has_the_bits_of_training_in_float32) {
  for (const uint32_t type : {KILN_BFLOAT16, KILN_FLOAT16}) {
    OneTensor narrow(100'003, type, KILN_FLOAT32);
    OneTensor wide(100'003, KILN_FLOAT32, KILN_FLOAT32);
    narrow.model.Set(kP, RandomFloats(1, narrow.model.count, 1));
    wide.model.Set(kP, narrow.model.Get(kP));
    for (uint64_t step = 0; step < 5; ++step) {
      for (OneTensor* each : {&narrow, &wide}) {
        each->model.Set(kG, RandomFloats(step, each->model.count, 1));
        each->Steps(1);
      }
    }
    const Floats master = MasterOf(narrow.model);
    BOOST_TEST((master == wide.model.Get(kP)));
    const auto is_nearest = [&](float weight, float exact) {
      const int exponent = std::max(std::ilogb(exact), type == KILN_FLOAT16 ? -14 : -126);
      return std::fabs(weight - exact) <=
             std::ldexp(0.5F, exponent - (type == KILN_FLOAT16 ? 10 : 7));
    };
    BOOST_TEST(std::ranges::equal(narrow.model.Get(kP), master, is_nearest));
  }
}

BOOST_AUTO_TEST_CASE(whatever_is_written_to_a_weight_counts) {
  const Floats written{0, -0.0F, 4, -4, 0.375, 0x1p-14F};
  for (const uint32_t type : {KILN_BFLOAT16, KILN_FLOAT16}) {
    for (const uint32_t moments : {KILN_FLOAT32, KILN_INT8}) {
      // The masters are left just above their weights, or just below.
      for (const float gradient : {1.0F, -1.0F}) {
        OneTensor training(written.size(), type, moments);
        training.group.lr = 2e-4;
        training.Fill(kP, 1.5);
        training.Fill(kG, gradient);
        training.Steps(2);
        BOOST_TEST(training.model.Get(kP) == Floats(written.size(), 1.5));
        training.model.Set(kP, written);
        training.group.lr = 0;
        training.Steps(2);
        BOOST_TEST(training.model.Get(kP) == written);
      }
    }
  }
}

// A card's NaN has every bit set, and rounding it up as a number would give a zero.
BOOST_AUTO_TEST_CASE(a_nan_stays_one_in_every_format) {
  for (const uint32_t moments : {KILN_FLOAT32, KILN_BFLOAT16, KILN_INT8}) {
    OneTensor training(40, KILN_BFLOAT16, moments);
    training.Fill(kG, std::bit_cast<float>(0x7fffffff));
    training.Steps(2);
    for (const Floats& values :
         {training.model.Get(kP), MomentOf(training.model, kM), MomentOf(training.model, kV)}) {
      BOOST_TEST(std::ranges::all_of(values, [](float value) { return std::isnan(value); }));
    }
  }
}

// Each step changes v and the weights by far less than their last bit is worth.
BOOST_AUTO_TEST_CASE(random_rounding_loses_nothing_on_average) {
  for (const uint32_t moments : {KILN_BFLOAT16, KILN_INT8}) {
    OneTensor training(4099, KILN_BFLOAT16, moments);
    training.group = {sizeof training.group, 1, 0.99, 0.999, 1e30, 2e-6, 0, 0};
    training.Fill(kP, 1.5);
    training.Fill(kG, 100);
    training.Steps(1);
    training.Fill(kG, 0);
    training.Steps(200);
    const auto tolerance = boost::test_tools::tolerance(0.02);
    BOOST_TEST(Mean(MomentOf(training.model, kM)) == std::pow(0.99, 200), tolerance);
    BOOST_TEST(10 - Mean(MomentOf(training.model, kV)) == 10 - (10 * std::pow(0.999, 200)),
               tolerance);
    BOOST_TEST(1.5 - Mean(MasterOf(training.model)) == 1.5 * 201 * 2e-6, tolerance);
  }
}

BOOST_AUTO_TEST_CASE(an_outlier_never_makes_its_neighbours_steps_larger) {
  OneTensor training(32, KILN_FLOAT32, KILN_INT8);
  training.group.weight_decay = training.group.eps = 0;
  Floats gradients(32);
  for (int i = 0; i < 32; ++i) gradients[i] = -std::ldexp(1.0F, i < 16 ? -2 * i : -20);
  training.model.Set(kG, gradients);
  training.Steps(20);
  const Floats p = training.model.Get(kP);
  for (size_t i = 0; i < p.size(); ++i) {
    const bool is_in_range = i < 8 || i >= 16;
    BOOST_TEST((p[i] > (is_in_range ? 0.016 : 0) && p[i] < 0.024), i << " moved by " << p[i]);
  }
}

// What is missing from a block reads as the floor of v, to which a client has here reset the rest.
BOOST_AUTO_TEST_CASE(a_short_blocks_scale_comes_from_its_own_elements_alone) {
  OneTensor training(1, KILN_FLOAT32, KILN_INT8);
  training.group.beta2 = 0.97;
  for (int step = 0; step < 20; ++step) {
    training.Fill(kV, 0);
    training.model.Set(kScales, {0, 100});
    training.Steps(1);
    const int scale = static_cast<int>(training.model.Get(kScales).back());
    BOOST_TEST(scale == 127 + std::ilogb(MomentOf(training.model, kV).front()));
  }
}

BOOST_AUTO_TEST_CASE(training_resumes_bit_for_bit) {
  for (const uint32_t moments : {KILN_BFLOAT16, KILN_INT8}) {
    OneTensor first(5001, KILN_BFLOAT16, moments);
    first.model.Set(kP, RandomFloats(1, first.model.count, 1));
    first.model.Set(kG, RandomFloats(2, first.model.count, 1));
    first.Steps(3);
    OneTensor resumed(5001, KILN_BFLOAT16, moments);
    for (const Field field : first.model.fields()) resumed.model.Set(field, first.model.Get(field));
    const kiln_optim_state state = StateOf(first.optimizer.get());
    Check(kiln_optim_set_state(resumed.optimizer.get(), &state));
    first.Steps(2);
    resumed.Steps(1);
    Check(kiln_optim_adamw(resumed.context.get(), resumed.model.tensors.data(), &resumed.group, 5,
                           nullptr));
    BOOST_TEST(resumed.model.Digest() == first.model.Digest());
  }
}

BOOST_AUTO_TEST_SUITE_END()
