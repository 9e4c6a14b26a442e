#include <cmath>
#include <random>

#include "optim/float16.hpp"
#include "optim/model.hpp"
#include "shims/opencl_faults.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

// Two steps and a clip, with everything drawn from the seed. Returns all that they produce.
std::string RandomTraining(kiln_context* context, uint64_t seed, uint64_t longest, uint64_t gap,
                           bool separate) {
  std::mt19937_64 random(seed);
  const auto below = [&](uint64_t limit) { return static_cast<uint32_t>(random() % limit); };
  ModelLayout layout{{}, below(3), below(3), below(2) == 0, gap, separate};
  for (uint32_t i = 0, n = 1 + below(4); i < n; ++i)
    layout.sizes.push_back(below(below(2) == 0 ? 40 : longest));
  layout.p_type = below(3);
  layout.moment_type = std::array<uint32_t, 3>{KILN_FLOAT32, KILN_BFLOAT16, KILN_INT8}.at(below(3));
  layout.further_bits = below(2) == 0 ? KILN_INT8 : KILN_INT16;
  layout.shows_steps = below(2) == 0;
  Model model(context, layout);
  model.Set(kP, RandomFloats(random(), model.count, 1));
  std::vector<kiln_optim_group> groups;
  while (groups.size() < model.tensors.size()) {
    groups.push_back({sizeof(kiln_optim_group), below(100) * 1e-3, below(10) * 0.11, 0.999, 1e-8,
                      below(3) * 0.05, below(2), 0});
  }
  const UniqueOptimizer optimizer = MakeOptimizer(context, model.tensors);
  kiln_optim_clipping clipping = KILN_OPTIM_CLIPPING_DEFAULTS;
  clipping.max_norm = below(4) * 0.7;
  clipping.grad_scale = 1.0 + below(3);
  clipping.norm = below(3);
  clipping.on_nonfinite = below(2) * 2;
  std::string results;
  for (int step = 0; step < 2; ++step) {
    Floats g = RandomFloats(random(), model.count, 1);
    // Stretches of tiny, ordinary and huge values, so that chunks differ in their units.
    const int spread = below(2) == 0 ? 3 : 135;
    for (size_t i = 0, exponent = 0; i < g.size(); ++i) {
      if (i % 3000 == 0) exponent = below(2 * static_cast<uint64_t>(spread));
      g[i] = std::ldexp(g[i], static_cast<int>(exponent) - spread - 8);
    }
    model.Set(kG, g);
    Check(kiln_optim_step(optimizer.get(), groups.data(), groups.size(), &clipping));
    results += fmt::format("{:a} ", std::fabs(StateOf(optimizer.get()).norm));
  }
  Check(
      kiln_optim_clip(context, model.gradients().data(), model.tensors.size(), &clipping, nullptr));
  return results + model.Digest();
}

struct OptimDevice {
  // `count` copies of the value, in one buffer.
  UniqueBuffer Filled(uint64_t count, auto value) const {
    UniqueBuffer buffer = MakeBuffer(context.get(), count * sizeof value);
    const std::vector block(std::min<uint64_t>(count, 1 << 20), value);
    for (uint64_t i = 0; i < count; i += block.size()) {
      Check(kiln_buffer_write(buffer.get(), i * sizeof value, block.data(),
                              std::min<uint64_t>(block.size(), count - i) * sizeof value));
    }
    return buffer;
  }

  [[nodiscard]] double Norm(std::span<const kiln_optim_array> arrays, uint32_t kind) const {
    double norm = -1;
    Check(kiln_optim_norm(context.get(), arrays.data(), arrays.size(), kind, &norm));
    return norm;
  }

  void CheckNormsOfCopies(uint64_t count, float value) const {
    const UniqueBuffer buffer = Filled(count, value);
    const std::array all{kiln_optim_array{buffer.get(), 0, count, KILN_FLOAT32, 0}};
    const auto n = static_cast<double>(count);
    BOOST_TEST_CONTEXT(count << " of " << value) {
      BOOST_TEST(std::fabs((Norm(all, KILN_NORM_L2) / (std::sqrt(n) * value)) - 1) <= 8 * kU);
      BOOST_TEST(std::fabs((Norm(all, KILN_NORM_L1) / (n * value)) - 1) <= 8 * kU);
      BOOST_TEST(Norm(all, KILN_NORM_INFINITY) == value);
    }
  }

  UniqueContext context = Open(VariantUnderTest());
};

}  // namespace

// Small enough for Oclgrind.
BOOST_FIXTURE_TEST_SUITE(optim_geometry, OptimDevice)

BOOST_AUTO_TEST_CASE(a_few_trainings_give_the_hosts_bits) {
  for (uint64_t seed = 1; seed <= 4; ++seed) {
    BOOST_TEST(RandomTraining(context.get(), seed, 5000, 0, true) ==
               RandomTraining(Open("host").get(), seed, 5000, 0, true));
  }
  CheckNormsOfCopies(4097, 1e30F);
}

BOOST_AUTO_TEST_SUITE_END()

// The shim counts only OpenCL's.
BOOST_FIXTURE_TEST_SUITE(optim_launches, OptimDevice)

BOOST_AUTO_TEST_CASE(launches_do_not_grow_with_tensors_that_share_buffers) {
  Model model(context.get(), {.sizes = std::vector<uint64_t>(300, 70)});
  const UniqueOptimizer optimizer = MakeOptimizer(context.get(), model.tensors);
  const std::vector<kiln_optim_group> groups(300, KILN_OPTIM_GROUP_DEFAULTS);
  const kiln_optim_clipping clipping = KILN_OPTIM_CLIPPING_DEFAULTS;
  Inject({});
  Check(kiln_optim_step(optimizer.get(), groups.data(), groups.size(), &clipping));
  BOOST_TEST(CallsSeen().launches == (VariantUnderTest() == "host" ? 0U : 3U));
  BOOST_TEST(CallsSeen().reads == 0U);
}

BOOST_AUTO_TEST_CASE(a_client_that_never_waits_still_hears_of_a_fault) {
  Model model(context.get(), {.sizes = {70}});
  const kiln_optim_clipping clipping = KILN_OPTIM_CLIPPING_DEFAULTS;
  const auto clip = [&] {
    return kiln_optim_clip(context.get(), &model.tensors[0].g, 1, &clipping, nullptr);
  };
  Check(clip());
  Inject({.kind = Fault::Kind::kSkipped, .kernel = "scale"});
  kiln_status status = KILN_OK;
  // The ledger is judged once it is full, and no more than 256 calls are ever queued.
  for (int call = 0; call < 400 && status == KILN_OK; ++call) status = clip();
  Inject({});
  BOOST_TEST(status == (VariantUnderTest() == "host" ? KILN_OK : KILN_ERROR_DEVICE));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(optim_properties, OptimDevice)

BOOST_AUTO_TEST_CASE(the_hosts_bits_whatever_the_offsets_and_buffers) {
  const UniqueContext host = Open("host");
  for (uint64_t seed = 0; seed < 250; ++seed) {
    // The first few have more chunks than the final sum has lanes.
    const uint64_t longest = seed < 3 ? 1'500'000 : 10'000;
    BOOST_TEST(RandomTraining(context.get(), seed, longest, seed % 18, seed % 3 == 0) ==
                   RandomTraining(host.get(), seed, longest, 1, false),
               "seed " << seed);
  }
}

// The GPU shape has a loop of its own for each of these.
BOOST_AUTO_TEST_CASE(the_hosts_bits_in_the_usual_formats) {
  for (const uint32_t moments : {KILN_FLOAT32, KILN_BFLOAT16, KILN_INT8}) {
    const auto train = [&](kiln_context* owner) {
      Model model(owner, {.sizes = {9216, 5008},
                          .g_type = KILN_BFLOAT16,
                          .gap = 16,
                          .p_type = KILN_BFLOAT16,
                          .moment_type = moments,
                          .further_bits = moments == KILN_INT8 ? KILN_INT8 : KILN_INT16});
      model.Set(kP, RandomFloats(1, model.count, 1));
      const UniqueOptimizer optimizer = MakeOptimizer(owner, model.tensors);
      const std::vector<kiln_optim_group> groups(2, KILN_OPTIM_GROUP_DEFAULTS);
      for (uint64_t step = 0; step < 3; ++step) {
        model.Set(kG, RandomFloats(step, model.count, 1));
        Check(kiln_optim_step(optimizer.get(), groups.data(), groups.size(), nullptr));
      }
      return model.Digest();
    };
    BOOST_TEST(train(context.get()) == train(Open("host").get()));
  }
}

BOOST_AUTO_TEST_CASE(norms_hold_over_the_whole_range_of_floats) {
  for (int exponent = -149; exponent <= 127; ++exponent) {
    CheckNormsOfCopies(5000, std::ldexp(1.3F, exponent));
  }
  CheckNormsOfCopies(100, 1e20F);
  CheckNormsOfCopies(100, std::numeric_limits<float>::max());
  BOOST_TEST(Norm({}, KILN_NORM_L2) == 0);
}

BOOST_AUTO_TEST_CASE(the_norm_of_a_hundred_million_small_values) {
  CheckNormsOfCopies(100'000'000, 1.1e-4F);
}

BOOST_AUTO_TEST_CASE(a_norm_beyond_any_float_still_clips_to_the_limit) {
  Model model(context.get(), {.sizes = {10'000}});
  model.Set(kG, Floats(model.count, 3e38F));
  kiln_optim_clipping clipping = KILN_OPTIM_CLIPPING_DEFAULTS;
  clipping.max_norm = 1e-3;
  Check(kiln_optim_clip(context.get(), &model.tensors[0].g, 1, &clipping, nullptr));
  BOOST_TEST(std::fabs((model.Get(kG).back() / 1e-5) - 1) <= 12 * kU);
}

BOOST_AUTO_TEST_CASE(every_16_bit_value_widens_exactly_and_rounds_to_nearest_even) {
  for (const uint32_t type : {KILN_FLOAT16, KILN_BFLOAT16}) {
    // Built from the formats' definitions, not with the library's conversions.
    const int fraction_bits = type == KILN_FLOAT16 ? 10 : 7;
    const int bias = type == KILN_FLOAT16 ? 15 : 127;
    const auto value_of = [&](int bits) {
      const int exponent = bits >> fraction_bits;
      const int fraction = (bits % (1 << fraction_bits)) + (exponent != 0 ? 1 << fraction_bits : 0);
      return std::ldexp(static_cast<double>(fraction),
                        std::max(exponent, 1) - bias - fraction_bits);
    };
    const int infinity = (2 * bias + 1) << fraction_bits;
    Floats p;
    Floats rounded;
    for (int bits = 0; bits < infinity; ++bits) {
      const auto lower = static_cast<float>(value_of(bits));
      const float upper = bits + 1 < infinity ? static_cast<float>(value_of(bits + 1)) : INFINITY;
      const auto tie = static_cast<float>((value_of(bits) + value_of(bits + 1)) / 2);
      p.insert(p.end(), {-lower, std::nextafter(tie, 0.0F), tie, std::nextafter(tie, INFINITY)});
      rounded.insert(rounded.end(), {-lower, lower, bits % 2 == 0 ? lower : upper, upper});
    }
    Model model(context.get(), {.sizes = {p.size()}, .g_type = type, .copy_type = type});
    model.Set(kP, p);
    const kiln_optim_group idle{sizeof idle, 0, 0, 0, 1, 0, 0, 0};
    Check(kiln_optim_adamw(context.get(), model.tensors.data(), &idle, 1, nullptr));
    BOOST_TEST(model.Get(kCopy) == rounded);
    // With beta1 = 0, m is the gradient.
    std::ranges::replace(rounded, INFINITY, 0.0F);
    model.Set(kG, rounded);
    Check(kiln_optim_adamw(context.get(), model.tensors.data(), &idle, 1, nullptr));
    BOOST_TEST(model.Get(kM) == rounded);
  }
}

BOOST_AUTO_TEST_CASE(bias_corrections_hold_for_betas_near_one_and_late_steps) {
  Model model(context.get(), {.sizes = {1}});
  const UniqueOptimizer optimizer = MakeOptimizer(context.get(), model.tensors);
  for (const double beta : {0.0, 0.5, 0.999, 0.99999, 1 - 1e-7}) {
    for (const uint64_t step : {1ULL, 2ULL, 1000ULL, (1ULL << 24) + 1, 1ULL << 62}) {
      model.Set(kP, {0}), model.Set(kG, {1}), model.Set(kM, {1}), model.Set(kV, {1});
      const kiln_optim_state state{sizeof state, step - 1, 0, 0, 0, 0};
      Check(kiln_optim_set_state(optimizer.get(), &state));
      const kiln_optim_group group{sizeof group, 1, beta, beta, 0, 0, 0, 0};
      Check(kiln_optim_step(optimizer.get(), &group, 1, nullptr));
      const double correction = -std::expm1(static_cast<double>(step) * std::log(beta));
      BOOST_TEST(std::fabs((model.Get(kP)[0] * std::sqrt(correction)) + 1) <= 8 * kU);
      BOOST_TEST(StateOf(optimizer.get()).steps == step);
    }
  }
}

BOOST_AUTO_TEST_CASE(extra_device_memory_is_under_one_percent) {
  constexpr uint64_t kCount = 1 << 20;
  Model model(context.get(), {.sizes = {kCount}});
  // The shim does not subtract what the self-test at first use frees again.
  std::ignore = MakeOptimizer(context.get(), model.tensors);
  Inject({});
  const UniqueOptimizer optimizer = MakeOptimizer(context.get(), model.tensors);
  const kiln_optim_group group = KILN_OPTIM_GROUP_DEFAULTS;
  const kiln_optim_clipping clipping = KILN_OPTIM_CLIPPING_DEFAULTS;
  Check(kiln_optim_step(optimizer.get(), &group, 1, &clipping));
  BOOST_TEST(CallsSeen().allocated < 4 * kCount / 100);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(optim_beyond_32_bits, OptimDevice)

BOOST_AUTO_TEST_CASE(a_norm_and_a_clip_over_more_than_2_to_the_31_elements) {
  constexpr uint64_t kCount = (uint64_t{1} << 31) + 12'345;
  constexpr uint64_t kFirst = kCount / 2;
  const UniqueBuffer a = Filled(kFirst, optim::ToBfloat16(1));
  const UniqueBuffer b = Filled(kCount - kFirst, optim::ToBfloat16(1));
  const std::array arrays{kiln_optim_array{a.get(), 0, kFirst, KILN_BFLOAT16, 0},
                          kiln_optim_array{b.get(), 0, kCount - kFirst, KILN_BFLOAT16, 0}};
  kiln_optim_clipping clipping = KILN_OPTIM_CLIPPING_DEFAULTS;
  clipping.norm = KILN_NORM_L1;
  clipping.max_norm = kCount / 4.0;
  double norm = 0;
  Check(kiln_optim_clip(context.get(), arrays.data(), 2, &clipping, &norm));
  BOOST_TEST(std::fabs((norm / kCount) - 1) <= 8 * kU);
  BOOST_TEST(Norm(arrays, KILN_NORM_INFINITY) == 0.25);
  BOOST_TEST(Norm(arrays, KILN_NORM_L1) == norm / 4);
}

BOOST_AUTO_TEST_CASE(a_step_on_arrays_that_start_past_4_gib) {
  constexpr uint64_t kStart = (uint64_t{1} << 30) + 1;
  const UniqueBuffer buffer = MakeBuffer(context.get(), 4 * (kStart + 4));
  Floats values{1, 2, 0, 0};
  Check(kiln_buffer_write(buffer.get(), 4 * kStart, values.data(), 16));
  const auto at = [&](uint64_t i) { return kiln_optim_array{buffer.get(), kStart + i, 1, 0, 0}; };
  const kiln_optim_tensor tensor{sizeof tensor, at(0), at(1), at(2), at(3), {}, {}, 0, {}, {}, {}};
  const kiln_optim_group group{sizeof group, 0.25, 0, 0, 0, 0, 0, 0};
  Check(kiln_optim_adamw(context.get(), &tensor, &group, 1, nullptr));
  Check(kiln_buffer_read(buffer.get(), 4 * kStart, values.data(), 16));
  BOOST_TEST(values == Floats({0.75, 2, 2, 4}));
}

BOOST_AUTO_TEST_SUITE_END()
