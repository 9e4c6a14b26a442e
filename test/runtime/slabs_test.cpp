// On an OpenCL GPU, buffers are parts of slabs. A client must not be able to tell.
#include <numeric>
#include <random>

#include "core/sizes.hpp"
#include "kiln/kiln.hpp"
#include "runtime/opencl/bindings.hpp"
#include "shims/opencl_faults.hpp"
#include "support/support.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct CardWithSlabs {
  ~CardWithSlabs() { Inject({}); }

  kiln::Context card{0};
};

// Each array is a buffer of its own. `make` makes one with these values.
struct SeparateModel {
  using Make = std::function<kiln::Buffer<float>(const std::vector<float>&)>;

  SeparateModel(const kiln::Context& context, const std::vector<uint64_t>& sizes,
                const Make& make) {
    std::vector<kiln::optim::Tensor> tensors;
    for (const uint64_t size : sizes) {
      std::vector<float> values(size);
      std::iota(values.begin(), values.end(), static_cast<float>(tensors.size()));
      const std::vector<float> zeros(size);
      parameters.push_back(make(values));
      tensors.push_back(
          {.p = parameters.back(), .g = make(values), .m = make(zeros), .v = make(zeros)});
    }
    optimizer.emplace(context, tensors);
  }
  SeparateModel(const kiln::Context& context, const std::vector<uint64_t>& sizes)
      : SeparateModel(context, sizes,
                      [&](const auto& values) { return kiln::Buffer(context, values); }) {}

  // Returns the launches.
  uint64_t Step() {
    Inject({});
    if (optimizer) optimizer->Step({}, kiln::optim::Clipping{});
    return CallsSeen().launches;
  }

  bool operator==(const SeparateModel& other) const {
    const auto read = [](const kiln::Buffer<float>& buffer) { return buffer.Read(); };
    return std::ranges::equal(parameters, other.parameters, {}, read, read);
  }

  std::vector<kiln::Buffer<float>> parameters;
  std::optional<kiln::optim::Optimizer> optimizer;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(slabs, CardWithSlabs)

BOOST_AUTO_TEST_CASE(many_tensors_take_the_launches_of_one) {
  std::vector<uint64_t> sizes(148);
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = i % 2 == 0 ? 20'000 + i : 1 + i;
  SeparateModel many(card, sizes);
  SeparateModel on_host(kiln::Context("host"), sizes);
  for (const kiln::Buffer<float>& lent : many.parameters) std::ignore = lent.opencl_memory();
  BOOST_TEST(many.Step() == SeparateModel(card, {1000}).Step());
  on_host.Step();
  BOOST_TEST((many == on_host));
}

BOOST_AUTO_TEST_CASE(a_clients_own_buffers_share_launches_as_far_as_the_slots_go) {
  const cl::Context owner = cl::CommandQueue(card.opencl_queue(), true).getInfo<CL_QUEUE_CONTEXT>();
  const auto wrap = [&](std::vector<float> values) {
    const cl::Buffer own(owner, CL_MEM_COPY_HOST_PTR, 4 * values.size(), values.data());
    return kiln::Buffer<float>::Wrap(card, own(), values.size());
  };
  const std::vector<uint64_t> sizes{5000, 1, 300, 4097, 64, 9, 12};
  SeparateModel wrapped(card, sizes, wrap);
  SeparateModel on_host(kiln::Context("host"), sizes);
  BOOST_TEST(wrapped.Step() == 3U + 1U + 3U);  // Three tensors fit in a launch of each pass.
  on_host.Step();
  BOOST_TEST((wrapped == on_host));
}

BOOST_AUTO_TEST_CASE(buffers_that_come_and_go_begin_as_zeros_stay_apart_and_reuse_memory) {
  std::mt19937_64 random(30);
  std::map<uint8_t, kiln::Buffer<uint8_t>> live;
  Inject({});
  for (int round = 0; round < 400; ++round) {
    const auto value = static_cast<uint8_t>(1 + (random() % 12));
    if (const auto old = live.extract(value)) {
      BOOST_TEST((old.mapped().Read() == Bytes(old.mapped().size(), value)));
    }
    const kiln::Buffer<uint8_t> buffer(card, 1 + (random() % (kMiB >> (random() % 12))));
    BOOST_TEST((buffer.Read() == Bytes(buffer.size())));
    buffer.Write(Bytes(buffer.size(), value));
    live.emplace(value, buffer);
  }
  BOOST_TEST(CallsSeen().allocated < 24 * kMiB);
}

BOOST_AUTO_TEST_CASE(neighbouring_gaps_join) {
  const kiln::Buffer<char> keeper(card, 1);
  std::vector<std::optional<kiln::Buffer<char>>> parts(6);
  for (auto& part : parts) part.emplace(card, kMiB / 2);
  for (const size_t freed : {0U, 2U, 1U, 5U, 4U, 3U}) parts[freed].reset();
  Inject({});
  const kiln::Buffer<char> whole(card, (4 * kMiB) - (64 * kKiB));
  BOOST_TEST(CallsSeen().allocated == 0U);
}

BOOST_AUTO_TEST_CASE(lent_memory_is_just_the_buffer_and_stays_the_clients_while_it_is_retained) {
  const cl::CommandQueue queue(card.opencl_queue(), true);
  const kiln::Buffer<uint32_t> before(card, 7);
  std::optional<kiln::Buffer<uint32_t>> lent(std::in_place, card, std::vector{1U, 2U, 3U});
  const cl::Buffer retained(lent->opencl_memory(), true);
  BOOST_TEST((lent->opencl_memory() == retained() && retained.getInfo<CL_MEM_SIZE>() == 12U));
  const uint32_t nine = 9;
  queue.enqueueWriteBuffer(retained, CL_TRUE, 4, 4, &nine);
  BOOST_TEST((lent->Read() == std::vector{1U, 9U, 3U}));
  lent.reset();

  const kiln::Buffer after(card, std::vector{5U, 5U, 5U});
  std::vector<uint32_t> kept(3);
  queue.enqueueReadBuffer(retained, CL_TRUE, 0, 12, kept.data());
  BOOST_TEST((kept == std::vector{1U, 9U, 3U}));
}

BOOST_AUTO_TEST_CASE(a_buffer_that_fits_is_made_though_a_slab_does_not) {
  Inject({.kind = Fault::Kind::kNoLargeBuffers, .memory = kMiB});
  const kiln::Buffer<uint8_t> buffer(card, kMiB);
  BOOST_TEST(CallsSeen().allocated == kMiB);
  Inject({});
  BOOST_TEST((buffer.Read() == Bytes(kMiB)));
}

BOOST_AUTO_TEST_SUITE_END()
