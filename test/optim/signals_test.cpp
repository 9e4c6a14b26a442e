// The norms, scales and counts that lie on the device, so that nobody waits for them.
#include <cmath>

#include "optim/model.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

class FloatOnDevice {
 public:
  FloatOnDevice(kiln_context* context, float value)
      : buffer_(MakeBuffer(context, 2 * sizeof value)) {
    Set(value);
  }

  void Set(float value) const {
    Check(kiln_buffer_write(buffer_.get(), sizeof value, &value, sizeof value));
  }
  [[nodiscard]] float Get() const {
    float value = 0;
    Check(kiln_buffer_read(buffer_.get(), sizeof value, &value, sizeof value));
    return value;
  }
  [[nodiscard]] kiln_optim_array array() const { return {buffer_.get(), 1, 1, KILN_FLOAT32, 0}; }

 private:
  UniqueBuffer buffer_;
};

struct Rank {
  // There are more buffers than a launch takes.
  explicit Rank(const std::vector<uint64_t>& sizes = {5000, 33, 0, 7, 9, 1})
      : model(context.get(), {.sizes = sizes, .separate = true, .shows_steps = true}) {
    model.Set(kG, Floats(model.count, 2));
  }

  kiln_status Step() {
    return kiln_optim_step(optimizer.get(), groups.data(), groups.size(), &clipping);
  }

  kiln_status Measure(const kiln_optim_array& to) const {
    return kiln_optim_measure(context.get(), model.gradients().data(), model.tensors.size(),
                              KILN_NORM_L2, &to);
  }

  UniqueContext context = Open(VariantUnderTest());
  Model model;
  UniqueOptimizer optimizer = MakeOptimizer(context.get(), model.tensors);
  std::vector<kiln_optim_group> groups{model.tensors.size(), KILN_OPTIM_GROUP_DEFAULTS};
  kiln_optim_clipping clipping = KILN_OPTIM_CLIPPING_DEFAULTS;
  FloatOnDevice norm{context.get(), -1};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(optim_signals, Rank)

BOOST_AUTO_TEST_CASE(ranks_that_measure_and_reduce_step_as_one_would) {
  Rank whole({900, 1600});
  Check(whole.Step());
  std::array<Rank, 2> parts{Rank({900}), Rank({1600})};
  for (const Rank& part : parts) Check(part.Measure(part.norm.array()));
  const float reduced = std::hypot(parts[0].norm.Get(), parts[1].norm.Get());
  BOOST_TEST(reduced == 100);
  for (Rank& part : parts) {
    part.norm.Set(reduced);
    part.clipping.whole_norm = part.norm.array();
    Check(part.Step());
    BOOST_TEST(StateOf(part.optimizer.get()).norm == 100);
    BOOST_TEST(part.model.Get(kM).back() == whole.model.Get(kM).back());
  }
}

BOOST_AUTO_TEST_CASE(another_ranks_infinity_skips_the_step) {
  const std::string before = model.Digest();
  clipping.whole_norm = norm.array();
  clipping.on_nonfinite = KILN_NONFINITE_SKIP;
  for (const float value : {INFINITY, -NAN}) {
    norm.Set(value);
    Check(Step());
  }
  BOOST_TEST(model.Digest() == before);
  BOOST_TEST(StateOf(optimizer.get()).skipped_steps == 2U);
}

BOOST_AUTO_TEST_CASE(the_norm_is_written_over_the_whole_range_of_floats) {
  Rank four({4});
  const float largest = std::numeric_limits<float>::max();
  for (const auto& [each, expected] : {std::pair{0.0F, 0.0F},
                                       {3, 6},
                                       {0x1p-120F, 0x1p-119F},
                                       {0x1p126F, 0x1p127F},
                                       {largest, largest},
                                       {INFINITY, INFINITY}}) {
    four.model.Set(kG, Floats(4, each));
    Check(four.Measure(four.norm.array()));
    BOOST_TEST(four.norm.Get() == expected);
  }
}

BOOST_AUTO_TEST_CASE(a_loss_scale_on_the_device_is_like_one_in_the_struct) {
  Rank expected;
  expected.clipping.grad_scale = 1024;
  Check(expected.Step());
  const FloatOnDevice scale(context.get(), 512);
  const FloatOnDevice overflowed(context.get(), 2);
  clipping.grad_scale = 2;
  clipping.loss_scale = scale.array();
  clipping.overflowed = overflowed.array();
  clipping.norm_out = norm.array();
  Check(Step());
  overflowed.Set(0);
  for (const float value : {0.0F, NAN, 512.0F}) {
    scale.Set(value);
    Check(Step());
  }
  BOOST_TEST(model.Digest() == expected.model.Digest());
  BOOST_TEST(StateOf(optimizer.get()).skipped_steps == 3U);
  BOOST_TEST(norm.Get() == StateOf(expected.optimizer.get()).norm);
}

BOOST_AUTO_TEST_CASE(a_count_goes_on_from_what_the_client_writes_and_does_not_stick) {
  Check(Step());
  BOOST_TEST(model.Get(kStep) == Floats(6, 1));
  model.Set(kStep, {1, 0x1p24F, 5, 0, -3, 7});
  std::vector<kiln_optim_array> gradients = model.gradients();
  gradients.back() = {};
  Check(kiln_optim_set_gradients(optimizer.get(), gradients.data(), gradients.size()));
  for (int step = 0; step < 4; ++step) Check(Step());
  BOOST_TEST(model.Get(kStep) == Floats({5, 0x1p24F + 4, 9, 4, 4, 7}),
             boost::test_tools::per_element());
  BOOST_TEST(StateOf(optimizer.get()).steps == 5U);
}

BOOST_AUTO_TEST_CASE(bad_signals_are_named) {
  kiln_optim_array within = model.tensors[0].g;
  clipping.loss_scale = within;
  EXPECT_FAILURE(Step(), kInvalid, "clipping.loss_scale has 5000 elements");
  within.count = 1;
  clipping.loss_scale = {};
  clipping.norm_out = within;
  EXPECT_FAILURE(Step(), kInvalid, "norm_out overlaps");
  EXPECT_FAILURE(Measure(within), kInvalid, "norm_out overlaps");
  EXPECT_FAILURE(Measure({}), kInvalid, "norm_out is absent");
  within.type = KILN_BFLOAT16;
  EXPECT_FAILURE(Measure(within), kInvalid, "norm_out must be KILN_FLOAT32");
  EXPECT_FAILURE(kiln_optim_adamw(context.get(), model.tensors.data(), groups.data(), 1, nullptr),
                 kInvalid, "tensor.step is for an optimizer's tensors");
}

BOOST_AUTO_TEST_SUITE_END()
