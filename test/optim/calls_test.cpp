#include <cfenv>
#include <cmath>
#include <thread>

#include "optim/model.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct Trainer {
  Trainer() {
    model.Set(kP, RandomFloats(1, model.count, 1));
    model.Set(kG, RandomFloats(2, model.count, 1));
  }

  kiln_status Step() {
    return kiln_optim_step(optimizer.get(), groups.data(), groups.size(), &clipping);
  }

  kiln_status Clip(double* norm = nullptr) {
    return kiln_optim_clip(context.get(), model.gradients().data(), 3, &clipping, norm);
  }

  kiln_status Create(const std::vector<kiln_optim_tensor>& tensors) const {
    kiln_optimizer* made = nullptr;
    const kiln_status status =
        kiln_optim_create(context.get(), tensors.data(), tensors.size(), &made);
    kiln_optim_destroy(made);
    return status;
  }

  void Spoil(float value) {
    Floats g = model.Get(kG);
    g.back() = value;
    model.Set(kG, g);
  }

  UniqueContext context = Open(VariantUnderTest());
  // An empty tensor comes last.
  Model model{context.get(), {.sizes = {5000, 33, 0}, .copy_type = KILN_BFLOAT16, .amsgrad = true}};
  UniqueOptimizer optimizer = MakeOptimizer(context.get(), model.tensors);
  std::vector<kiln_optim_group> groups{3, KILN_OPTIM_GROUP_DEFAULTS};
  kiln_optim_clipping clipping = KILN_OPTIM_CLIPPING_DEFAULTS;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(optim_calls, Trainer)

BOOST_AUTO_TEST_CASE(a_nonfinite_norm_skips_fails_or_propagates_as_asked) {
  Check(Step());
  for (const float value : {NAN, -INFINITY}) {
    Spoil(value);
    const std::string before = model.Digest();
    clipping.on_nonfinite = KILN_NONFINITE_SKIP;
    BOOST_TEST(Step() == KILN_OK);
    BOOST_TEST(Clip() == KILN_OK);
    clipping.on_nonfinite = KILN_NONFINITE_ERROR;
    EXPECT_FAILURE(Step(), KILN_ERROR_NOT_FINITE, std::isnan(value) ? "nan" : "inf");
    double norm = 0;
    EXPECT_FAILURE(Clip(&norm), KILN_ERROR_NOT_FINITE, "nothing was written");
    BOOST_TEST(!std::isfinite(norm));
    BOOST_TEST(model.Digest() == before);
  }
  const kiln_optim_state state = StateOf(optimizer.get());
  BOOST_TEST((state.steps == 1 && state.skipped_steps == 4 && state.was_skipped == 1));
  clipping.on_nonfinite = KILN_NONFINITE_PROPAGATE;
  Check(Step());
  BOOST_TEST(std::isnan(model.Get(kCopy).back()));
  BOOST_TEST(StateOf(optimizer.get()).steps == 2U);
}

BOOST_AUTO_TEST_CASE(a_gradient_that_unscaling_overflows_is_nonfinite) {
  Spoil(2e38F);
  clipping = ClippingOf(INFINITY, 0.5, KILN_NORM_L2, KILN_NONFINITE_ERROR);
  EXPECT_FAILURE(Step(), KILN_ERROR_NOT_FINITE, "inf");
}

BOOST_AUTO_TEST_CASE(training_continues_bit_for_bit_from_a_checkpoint) {
  for (int step = 0; step < 3; ++step) Check(Step());
  Trainer restored;
  for (const Field field : {kP, kM, kV, kMaxV}) restored.model.Set(field, model.Get(field));
  const kiln_optim_state state = StateOf(optimizer.get());
  Check(kiln_optim_set_state(restored.optimizer.get(), &state));
  Check(Step());
  Check(restored.Step());
  BOOST_TEST(restored.model.Digest() == model.Digest());
}

BOOST_AUTO_TEST_CASE(queued_steps_each_use_their_own_settings_and_equal_plain_ones) {
  Trainer plain;
  for (uint64_t step = 1; step <= 300; ++step) {
    groups[0].lr = groups[1].lr = 1.0 / static_cast<double>(step);
    Check(kiln_optim_step(optimizer.get(), groups.data(), groups.size(), nullptr));
    for (const kiln_optim_tensor& tensor : plain.model.tensors) {
      Check(kiln_optim_adamw(plain.context.get(), &tensor, groups.data(), step, nullptr));
    }
  }
  BOOST_TEST(model.Digest() == plain.model.Digest());
}

BOOST_AUTO_TEST_CASE(threads_share_a_context_and_their_rounding_modes_do_not_matter) {
  Trainer alone;
  for (int step = 0; step < 20; ++step) Check(alone.Step());
  std::atomic<int> failures = 0;
  const auto work = [&](int mode) {
    std::fesetround(mode);
    const volatile float three = 3;
    const volatile float third = 1 / three;
    const volatile float minus_third = -1 / three;
    for (int step = 0; step < 10; ++step) {
      double norm = 0;
      failures += Step() | kiln_optim_norm(context.get(), &model.tensors[0].g, 1, 0, &norm);
    }
    // The caller's own mode is left as it was.
    failures += static_cast<int>(1 / three != third || -1 / three != minus_third);
  };
  {
    const std::jthread up(work, FE_UPWARD);
    const std::jthread down(work, FE_DOWNWARD);
  }
  BOOST_TEST(failures == 0);
  BOOST_TEST(model.Digest() == alone.model.Digest());
}

BOOST_AUTO_TEST_CASE(buffers_may_be_destroyed_while_work_is_queued) {
  UniqueOptimizer orphan;
  {
    const Model brief(context.get(), {.sizes = {1 << 19}});
    orphan = MakeOptimizer(context.get(), brief.tensors);
  }
  Check(kiln_optim_step(orphan.get(), groups.data(), 1, &clipping));
  orphan.reset();
  BOOST_TEST(kiln_context_finish(context.get()) == KILN_OK);
}

BOOST_AUTO_TEST_CASE(scaling_multiplies_by_the_factor) {
  Floats expected = model.Get(kG);
  for (float& value : expected) value *= -0.3F;
  Check(kiln_optim_scale(context.get(), model.gradients().data(), 3, -0.3F));
  BOOST_TEST(model.Get(kG) == expected);
}

BOOST_AUTO_TEST_CASE(bad_numbers_are_named_and_change_nothing) {
  const std::string before = model.Digest();
  using G = kiln_optim_group;
  for (const auto& [name, field] : {std::pair{"lr", &G::lr},
                                    {"beta1", &G::beta1},
                                    {"beta2", &G::beta2},
                                    {"eps", &G::eps},
                                    {"weight_decay", &G::weight_decay}}) {
    const double too_large = name[0] == 'b' ? 1 - 1e-9 : 1e39;
    for (const double bad : {-1e-9, too_large, double{NAN}, double{INFINITY}}) {
      const double good = std::exchange(groups[1].*field, bad);
      EXPECT_FAILURE(Step(), kInvalid, fmt::format("groups[1].{} is {}", name, bad));
      groups[1].*field = good;
    }
  }
  for (const auto& [name, bad] : std::vector<std::pair<const char*, kiln_optim_clipping>>{
           {"max_norm is -1", ClippingOf(-1, 1, 0, 0)},
           {"max_norm is nan", ClippingOf(NAN, 1, 0, 0)},
           {"grad_scale is 0", ClippingOf(1, 0, 0, 0)},
           {"norm is 3", ClippingOf(1, 1, 3, 0)},
           {"on_nonfinite is 3", ClippingOf(1, 1, 0, 3)},
           {"struct_size", {}}}) {
    clipping = bad;
    EXPECT_FAILURE(Step(), kInvalid, name);
    EXPECT_FAILURE(Clip(), kInvalid, name);
  }
  const kiln_optim_tensor* const tensor = model.tensors.data();
  const std::array not_reciprocals{0.1, 0.001};
  EXPECT_FAILURE(kiln_optim_adamw(context.get(), tensor, groups.data(), 0, nullptr), kInvalid,
                 "step is 0");
  EXPECT_FAILURE(kiln_optim_adamw(context.get(), tensor, groups.data(), 1, not_reciprocals.data()),
                 kInvalid, "corrections[0]");
  EXPECT_FAILURE(kiln_optim_scale(context.get(), &tensor->g, 1, NAN), kInvalid, "factor");
  EXPECT_FAILURE(kiln_optim_step(optimizer.get(), groups.data(), 2, nullptr), kInvalid, "group 2");
  EXPECT_FAILURE(kiln_optim_step(optimizer.get(), nullptr, 3, nullptr), kInvalid, "groups is null");
  EXPECT_FAILURE(kiln_optim_norm(context.get(), nullptr, UINT64_MAX, 0, nullptr), kInvalid,
                 "count");
  BOOST_TEST(model.Digest() == before);
  BOOST_TEST(StateOf(optimizer.get()).steps == 0U);
}

BOOST_AUTO_TEST_CASE(bad_arrays_are_named) {
  const Trainer other;
  const auto refused = [&](const char* text, const auto& spoil) {
    std::vector<kiln_optim_tensor> tensors = model.tensors;
    spoil(tensors[1]);
    EXPECT_FAILURE(Create(tensors), kInvalid, text);
  };
  using T = kiln_optim_tensor;
  refused("tensors[1].v has 32 elements, but tensors[1].p has 33", [](T& t) { --t.v.count; });
  refused("tensors[0].m and tensors[1].m overlap", [](T& t) { t.m.offset -= 4; });
  refused("tensors[1].p and tensors[1].g overlap", [](T& t) { t.g = t.p; });
  refused("tensors[1].g: 33 elements", [](T& t) { t.g.offset += 7; });
  refused("do not fit", [](T& t) { t.g.offset = UINT64_MAX; });
  refused("tensors[1].max_v has a null buffer", [](T& t) { t.max_v.buffer = nullptr; });
  refused("tensors[1].p has type 1", [](T& t) { t.p.type = KILN_FLOAT16; });
  refused("tensors[1].g has type 3", [](T& t) { t.g.type = 3; });
  refused("tensors[1].p_copy must be", [](T& t) { t.p_copy.type = KILN_FLOAT32; });
  refused("tensors[1].p has type 0, so it takes no master", [](T& t) { t.master = t.p_copy; });
  refused("tensors[1].p_copy is for a float32 p", [](T& t) {
    t.p.type = KILN_BFLOAT16;
    t.master = t.max_v;
  });
  refused("tensors[1].master must be KILN_INT16 or KILN_INT8", [](T& t) {
    t.p.type = KILN_BFLOAT16;
    t.master = std::exchange(t.p_copy, {});
  });
  refused("tensors[1].v must have the type of m", [](T& t) { t.m.type = KILN_BFLOAT16; });
  refused("tensors[1].m has type 1", [](T& t) { t.m.type = t.v.type = KILN_FLOAT16; });
  refused("tensors[1].scales must be given", [](T& t) { t.m.type = t.v.type = KILN_INT8; });
  refused("tensors[1].scales has 33 elements", [](T& t) {
    t.m.type = t.v.type = KILN_INT8;
    t.scales = std::exchange(t.max_v, {});
  });
  refused("tensors[1].step has 33 elements", [](T& t) { t.step = std::exchange(t.max_v, {}); });
  refused("tensors[1].m and tensors[1].step overlap", [](T& t) {
    t.step = t.m;
    t.step.count = 1;
  });
  refused("tensors[1].struct_size", [](T& t) { t.struct_size = 0; });
  refused("another context", [&](T& t) { t.g = other.model.tensors[1].g; });
  // Arrays that only touch are fine.
  model.tensors[1].m.offset -= 3;
  BOOST_TEST(Create(model.tensors) == KILN_OK);
}

BOOST_AUTO_TEST_SUITE_END()
