// Gradients that are given anew for each step, and tensors that sometimes have none.
#include <cmath>
#include <random>
#include <thread>

#include "optim/model.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

using Counts = std::vector<uint64_t>;

struct RestingTrainer {
  static constexpr size_t kTensors = 4;

  [[nodiscard]] Model NewModel() const {
    Model made(context.get(), {.sizes = {5000, 33, 7, 0}});
    made.Set(kP, RandomFloats(1, made.count, 1));
    return made;
  }

  kiln_status SetGradients(const std::vector<kiln_optim_array>& gradients) const {
    return kiln_optim_set_gradients(optimizer.get(), gradients.data(), gradients.size());
  }

  void Step(const kiln_optim_clipping* clipping = nullptr) const {
    Check(kiln_optim_step(optimizer.get(), groups.data(), groups.size(), clipping));
  }

  [[nodiscard]] Counts TensorSteps() const {
    Counts steps(kTensors);
    Check(kiln_optim_get_tensor_steps(optimizer.get(), steps.data(), steps.size()));
    return steps;
  }

  UniqueContext context = Open(VariantUnderTest());
  Model model = NewModel();
  UniqueOptimizer optimizer = MakeOptimizer(context.get(), model.tensors);
  std::vector<kiln_optim_group> groups{kTensors, KILN_OPTIM_GROUP_DEFAULTS};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(optim_resting, RestingTrainer)

BOOST_AUTO_TEST_CASE(a_late_first_gradient_moves_its_tensor_by_the_learning_rate) {
  model.Set(kP, Floats(model.count, 0));
  model.Set(kG, Floats(model.count, 1));
  kiln_optimizer* made = nullptr;
  Check(kiln_optim_create_resting(context.get(), model.tensors.data(), kTensors, &made));
  optimizer.reset(made);
  groups[2].lr = 0.1;
  for (int step = 1; step < 10; ++step) Step();
  BOOST_TEST(model.Get(kP).back() == 0);
  Check(SetGradients(model.gradients()));
  Step();
  BOOST_TEST(model.Get(kP).back() == -0.1F, boost::test_tools::tolerance(1e-6F));
  BOOST_TEST(TensorSteps() == (Counts{1, 1, 1, 10}), boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(any_schedule_of_rests_and_skips_equals_single_updates) {
  Model expected = NewModel();
  Counts counts(kTensors);
  kiln_optim_clipping checking = KILN_OPTIM_CLIPPING_DEFAULTS;
  checking.max_norm = INFINITY;
  checking.on_nonfinite = KILN_NONFINITE_SKIP;
  std::mt19937 random(3);
  for (uint64_t step = 0; step < 40; ++step) {
    Floats values = RandomFloats(step, model.count, 1);
    const bool spoils_third = random() % 3 == 0;
    if (spoils_third) values.back() = NAN;
    Model fresh = NewModel();
    fresh.Set(kG, values);
    std::vector<kiln_optim_array> gradients = fresh.gradients();
    for (size_t i = 0; i < 3; ++i) {
      if (random() % 4 == 0) gradients[i] = {};
    }
    Check(SetGradients(gradients));
    Step(spoils_third || random() % 2 == 0 ? &checking : nullptr);

    if (spoils_third && gradients[2].count != 0) continue;
    for (size_t i = 0; i < kTensors; ++i) {
      if (gradients[i].count != model.tensors[i].p.count) continue;
      ++counts[i];
      kiln_optim_tensor tensor = expected.tensors[i];
      tensor.g = gradients[i];
      Check(kiln_optim_adamw(context.get(), &tensor, &groups[i], counts[i], nullptr));
    }
  }
  BOOST_TEST(model.Digest() == expected.Digest());
  BOOST_TEST(TensorSteps() == counts, boost::test_tools::per_element());
  BOOST_TEST(StateOf(optimizer.get()).steps == counts.back());
  BOOST_TEST(StateOf(optimizer.get()).skipped_steps != 0U);
}

BOOST_AUTO_TEST_CASE(a_resting_tensor_is_not_in_the_norm) {
  model.Set(kG, Floats(model.count, 2));
  const kiln_optim_clipping clipping = KILN_OPTIM_CLIPPING_DEFAULTS;
  Check(SetGradients({{}, {}, model.tensors[2].g, {}}));
  Step(&clipping);
  BOOST_TEST(StateOf(optimizer.get()).norm == std::sqrt(28.0), boost::test_tools::tolerance(1e-6));
  const std::string before = model.Digest();
  Check(SetGradients({{}, {}, {}, {}}));
  Step(&clipping);
  BOOST_TEST(StateOf(optimizer.get()).norm == 0);
  BOOST_TEST(model.Digest() == before);
}

BOOST_AUTO_TEST_CASE(a_checkpoint_restores_each_count) {
  Model expected = NewModel();
  for (Model* each : {&model, &expected}) each->Set(kG, RandomFloats(2, model.count, 1));
  const Counts saved{3, uint64_t{1} << 40, 0, 5};
  Check(kiln_optim_set_tensor_steps(optimizer.get(), saved.data(), saved.size()));
  Step();
  for (size_t i = 0; i < kTensors; ++i) {
    Check(kiln_optim_adamw(context.get(), &expected.tensors[i], &groups[i], saved[i] + 1, nullptr));
  }
  BOOST_TEST(model.Digest() == expected.Digest());

  auto state = Sized<kiln_optim_state>();
  state.steps = 7;
  Check(kiln_optim_set_state(optimizer.get(), &state));
  BOOST_TEST(TensorSteps() == Counts(kTensors, 7), boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(mistakes_are_refused_by_name) {
  const auto& tensors = model.tensors;
  EXPECT_FAILURE(SetGradients({{}, {}}), kInvalid, "count is 2, but the optimizer has 4 tensors");
  EXPECT_FAILURE(SetGradients({tensors[1].g, {}, {}, {}}), kInvalid,
                 "gradients[0] has 33 elements");
  kiln_optim_array within = tensors[0].v;
  within.offset += 4990;
  within.count = 7;
  EXPECT_FAILURE(SetGradients({{}, {}, within, {}}), kInvalid,
                 "gradients[2] and tensors[0].v overlap");
  kiln_optim_array shared = tensors[0].g;
  shared.count = 7;
  BOOST_TEST(SetGradients({tensors[0].g, {}, shared, {}}) == KILN_OK);

  const Counts too_many(kTensors, uint64_t{1} << 63);
  EXPECT_FAILURE(kiln_optim_set_tensor_steps(optimizer.get(), too_many.data(), kTensors), kInvalid,
                 "below 2^63");
  EXPECT_FAILURE(kiln_optim_get_tensor_steps(optimizer.get(), nullptr, kTensors), kInvalid,
                 "steps");
}

BOOST_AUTO_TEST_CASE(lent_threads_give_the_same_bits) {
  int runs = 0;
  const auto three_threads = [](void* count, void (*work)(void*), void* data) {
    ++*static_cast<int*>(count);
    const std::jthread one(work, data);
    const std::jthread two(work, data);
    work(data);
  };
  kiln_context* made = nullptr;
  Check(kiln_context_create_on_host(three_threads, &runs, nullptr, &made));
  const UniqueContext on_host(made);
  std::vector<std::string> digests;
  for (kiln_context* each : {context.get(), on_host.get()}) {
    Model large(each, {.sizes = {400'000}});
    large.Set(kG, RandomFloats(2, large.count, 1));
    const kiln_optim_clipping clipping = KILN_OPTIM_CLIPPING_DEFAULTS;
    Check(kiln_optim_step(MakeOptimizer(each, large.tensors).get(), groups.data(), 1, &clipping));
    digests.push_back(large.Digest());
  }
  BOOST_TEST(digests[0] == digests[1]);
  BOOST_TEST(runs == 2);
}

BOOST_AUTO_TEST_SUITE_END()
