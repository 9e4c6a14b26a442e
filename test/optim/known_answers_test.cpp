// PyTorch's results in float64, within the tolerances that the vectors state.
#include <cmath>
#include <sstream>

#include "optim/family.hpp"
#include "optim/model.hpp"
#include "runtime/devices/lineup.hpp"
#include "support/vectors.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

using Doubles = std::vector<double>;

Doubles Numbers(const Json& words) {
  Doubles values;
  std::istringstream stream(Text(words));
  for (std::string word; stream >> word;) {
    const uint64_t bits = std::stoull(word, nullptr, 16);
    values.push_back(word.size() == 8 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                                      : std::bit_cast<double>(bits));
  }
  return values;
}

Floats Inputs(const Json& words) {
  const Doubles values = Numbers(words);
  return {values.begin(), values.end()};
}

void Compare(const char* name, const auto& actual, const Doubles& expected, const auto& bound) {
  BOOST_TEST_REQUIRE(actual.size() == expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    const double got = actual[i];
    const double wanted = expected[i];
    const bool right = std::isfinite(wanted)
                           ? std::fabs(got - wanted) <= bound(i, wanted) + 0x1p-126
                           : got == wanted || (std::isnan(got) && std::isnan(wanted));
    BOOST_TEST(right, fmt::format("{}[{}] is {}, not {}", name, i, got, wanted));
  }
}

auto Relative(double units) {
  return [=](size_t /*i*/, double wanted) { return units * kU * std::fabs(wanted); };
}

// One AdamW case, and what its bounds depend on.
struct KnownTraining {
  explicit KnownTraining(const Json& given)
      : c(given), context(Open(VariantUnderTest())), model(context.get(), LayoutOf(c)) {
    for (const auto& [key, field] :
         {std::pair{"p0", kP}, {"m0", kM}, {"v0", kV}, {"vmax0", kMaxV}}) {
      if (c.contains(key)) model.Set(field, Inputs(c.at(key)));
    }
    largest_gradient = c.contains("m0") ? Numbers(c.at("m0")) : Doubles(model.count);
    for (double& value : largest_gradient) value = std::fabs(value);
  }

  static ModelLayout LayoutOf(const Json& c) {
    ModelLayout layout{.sizes = c.at("sizes"), .amsgrad = c.at("amsgrad")};
    if (c.contains("grad_dtype")) {
      layout.g_type = Text(c.at("grad_dtype")) == "float16" ? KILN_FLOAT16 : KILN_BFLOAT16;
    }
    return layout;
  }

  [[nodiscard]] std::vector<kiln_optim_group> Groups(size_t step) const {
    std::vector<kiln_optim_group> groups;
    for (const Json& decay : c.at("weight_decay")) {
      groups.push_back({sizeof(kiln_optim_group), c.at("lr").at(step), c.at("beta1"), c.at("beta2"),
                        c.at("eps"), decay, c.at("maximize").get<bool>() ? 1U : 0U, 0});
    }
    return groups;
  }

  [[nodiscard]] kiln_optim_clipping Clipping() const {
    kiln_optim_clipping clipping = KILN_OPTIM_CLIPPING_DEFAULTS;
    clipping.max_norm = clips() ? c.at("max_norm").get<double>() : INFINITY;
    clipping.grad_scale = c.value("grad_scale", 1.0);
    if (c.contains("skipped_steps")) clipping.on_nonfinite = KILN_NONFINITE_SKIP;
    return clipping;
  }

  [[nodiscard]] bool clips() const { return !c.at("max_norm").is_null(); }

  [[nodiscard]] bool Skips(size_t step) const {
    const Json skipped = c.value("skipped_steps", Json::array());
    return std::find(skipped.begin(), skipped.end(), step) != skipped.end();
  }

  // Calls `step(index)` for each, with its gradients in place. It returns the norm.
  void Run(const auto& step) {
    for (size_t index = 0; index < c.at("grads").size(); ++index) {
      const Floats g = Inputs(c.at("grads").at(index));
      model.Set(kG, g);
      norms.push_back(step(index));
      if (Skips(index)) continue;
      ++updates;
      double factor = 1 / Clipping().grad_scale;
      if (clips()) {
        const double norm = Numbers(c.at("float64").at("norms")).at(index);
        factor *= std::min(1.0, Clipping().max_norm / (norm + 1e-6));
      }
      for (size_t i = 0; i < g.size(); ++i) {
        largest_gradient[i] = std::fmax(largest_gradient[i], std::fabs(g[i] * factor));
      }
    }
    CheckResults();
  }

  void CheckResults() const {
    // Where v is beyond any float, only PyTorch's float32 run can be matched.
    const bool overflows = std::ranges::any_of(Numbers(c.at("float64").at("v")), [](double v) {
      return std::isfinite(v) && v > std::numeric_limits<float>::max();
    });
    const Json& expected = c.at(overflows ? "float32" : "float64");
    const Doubles p0 = Numbers(c.at("p0"));
    const double lr = std::ranges::max(c.at("lr").get<Doubles>());
    const double t = updates;
    Compare("p", model.Get(kP), Numbers(expected.at("p")), [&](size_t i, double p) {
      return ((4 * t + 4) * kU * std::max(std::fabs(p0[i]), std::fabs(p))) + (32 * t * kU * lr);
    });
    Compare("m", model.Get(kM), Numbers(expected.at("m")),
            [&](size_t i, double /*m*/) { return (2 * t + 8) * kU * largest_gradient[i]; });
    Compare("v", model.Get(kV), Numbers(expected.at("v")), Relative((2 * t) + 24));
    if (c.at("amsgrad").get<bool>()) {
      Compare("vmax", model.Get(kMaxV), Numbers(expected.at("vmax")), Relative((2 * t) + 24));
    }
    if (clips()) Compare("norms", norms, Numbers(c.at("float64").at("norms")), Relative(8));
  }

  const Json& c;
  UniqueContext context;
  Model model;
  Doubles largest_gradient;
  Doubles norms;
  uint32_t updates = 0;
};

void ForEachCase(const char* section, const auto& check) {
  for (const Json& c : Cases(Vectors("optim.json").at(section))) {
    BOOST_TEST_CONTEXT(Text(c.at("name"))) check(c);
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(optim_known_answers)

BOOST_AUTO_TEST_CASE(the_fused_step) {
  ForEachCase("adamw_cases", [](const Json& c) {
    KnownTraining training(c);
    const UniqueOptimizer optimizer = MakeOptimizer(training.context.get(), training.model.tensors);
    auto state = Sized<kiln_optim_state>();
    state.steps = c.at("steps_before");
    Check(kiln_optim_set_state(optimizer.get(), &state));
    const kiln_optim_clipping clipping = training.Clipping();
    training.Run([&](size_t step) {
      const std::vector<kiln_optim_group> groups = training.Groups(step);
      Check(kiln_optim_step(optimizer.get(), groups.data(), groups.size(), &clipping));
      BOOST_TEST((StateOf(optimizer.get()).was_skipped != 0) == training.Skips(step));
      return StateOf(optimizer.get()).norm;
    });
    BOOST_TEST(StateOf(optimizer.get()).steps == state.steps + training.updates);
  });
}

BOOST_AUTO_TEST_CASE(clip_and_then_plain_steps_with_either_kind_of_correction) {
  ForEachCase("adamw_cases", [](Json c) {
    c.erase("grad_dtype");  // Clipped gradients would not fit in 16 bits.
    KnownTraining training(c);
    kiln_context* const context = training.context.get();
    training.Run([&](size_t index) {
      const kiln_optim_clipping clipping = training.Clipping();
      const std::vector<kiln_optim_array> gradients = training.model.gradients();
      double norm = 0;
      Check(kiln_optim_clip(context, gradients.data(), gradients.size(), &clipping, &norm));
      if (training.Skips(index)) return norm;
      const uint64_t step = c.at("steps_before").get<uint64_t>() + training.updates + 1;
      for (const kiln_optim_tensor& tensor : training.model.tensors) {
        const kiln_optim_group group = training.Groups(index).at(tensor.group);
        const std::array corrections{1 / (1 - std::pow(group.beta1, step)),
                                     1 / (1 - std::pow(group.beta2, step))};
        const bool own = index % 2 == 0;
        Check(kiln_optim_adamw(context, &tensor, &group, own ? 0 : step,
                               own ? corrections.data() : nullptr));
      }
      return norm;
    });
  });
}

BOOST_AUTO_TEST_CASE(norms_and_clipped_gradients) {
  const UniqueContext context = Open(VariantUnderTest());
  ForEachCase("clip_cases", [&](const Json& c) {
    Model model(context.get(), {.sizes = c.at("sizes")});
    model.Set(kG, Inputs(c.at("grad")));
    const std::map<std::string, uint32_t> norms{
        {"1", KILN_NORM_L1}, {"2", KILN_NORM_L2}, {"inf", KILN_NORM_INFINITY}};
    kiln_optim_clipping clipping = KILN_OPTIM_CLIPPING_DEFAULTS;
    clipping.max_norm = c.at("max_norm");
    clipping.norm = norms.at(c.at("norm_type"));
    const std::vector<kiln_optim_array> gradients = model.gradients();
    Doubles norm(1);
    Check(kiln_optim_norm(context.get(), gradients.data(), gradients.size(), clipping.norm,
                          norm.data()));
    Compare("norm alone", norm, Numbers(c.at("float64").at("norm")), Relative(8));
    Check(
        kiln_optim_clip(context.get(), gradients.data(), gradients.size(), &clipping, norm.data()));
    Compare("norm", norm, Numbers(c.at("float64").at("norm")), Relative(8));
    Compare("clipped", model.Get(kG), Numbers(c.at("float64").at("clipped")), Relative(12));
  });
}

BOOST_AUTO_TEST_CASE(self_test) {
  BOOST_CHECK_NO_THROW(TestThoroughly(ContextOf(Open(VariantUnderTest()).get()), optim::kFamily));
}

BOOST_AUTO_TEST_SUITE_END()
