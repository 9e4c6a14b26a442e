#include <cstdlib>
#include <future>
#include <thread>

#include "gpu-setup/api.h"
#include "shims/opencl_faults.hpp"
#include "support/support.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

constexpr uint32_t kLeaves = SPACEMESH_API_COMPUTE_LEAFS;
constexpr uint32_t kPow = SPACEMESH_API_COMPUTE_POW;

struct Call {
  int Run() {
    return scryptPositions(provider, id, start, end, bits, zeros.data(), options, out, n, r, 1, d,
                           &index, &computed, &rate);
  }

  Bytes zeros = Bytes(32);
  Bytes labels = Bytes(size_t{32} * 1000, 0xee);
  Bytes difficulty = Bytes(32);
  uint32_t provider = 1, bits = 256, options = kLeaves, n = 16, r = 1;
  uint64_t start = 0, end = 999, index = 0, computed = 0, rate = 0;
  const uint8_t* id = zeros.data();
  const uint8_t* d = difficulty.data();
  uint8_t* out = labels.data();
};

std::string Classes() {
  spacemesh_api_shutdown();
  std::vector<PostComputeProvider> providers(
      static_cast<size_t>(spacemesh_api_get_providers(nullptr, 0)));
  spacemesh_api_get_providers(providers.data(), static_cast<int>(providers.size()));
  std::string classes;
  for (const auto& provider : providers)
    classes += fmt::format("{}:{} ", provider.id, int{provider.compute_api});
  BOOST_TEST(std::string(providers.back().model) == "CPU");
  return classes;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(gpu_setup, Call)

BOOST_AUTO_TEST_CASE(providers) {
  static_assert(sizeof(PostComputeProvider) == 264);
  BOOST_TEST(Classes() == "1:4 2:1 ");
  PostComputeProvider only{};
  BOOST_TEST(spacemesh_api_get_providers(&only, 1) == 1);
  setenv("SPACEMESH_PROVIDERS_DISABLED", "cuda,vulkan", 1);
  BOOST_TEST(Classes() == "1:1 ");
  unsetenv("SPACEMESH_PROVIDERS_DISABLED");
  spacemesh_api_shutdown();
}

BOOST_AUTO_TEST_CASE(checks_come_in_upstreams_order) {
  r = 2;
  options = provider = 0;
  out = nullptr;
  BOOST_TEST(Run() == SPACEMESH_API_ERROR_INVALID_PARAMETER);
  r = 1;
  BOOST_TEST(Run() == SPACEMESH_API_ERROR_NO_COMPUTE_OPTIONS);
  options = kLeaves;
  BOOST_TEST(Run() == SPACEMESH_API_ERROR_INVALID_PROVIDER_ID);
  provider = 1;
  BOOST_TEST(Run() == SPACEMESH_API_ERROR_INVALID_PARAMETER);

  const std::vector<void (*)(Call&)> mistakes{[](Call& c) { c.id = nullptr; },
                                              [](Call& c) { c.start = 1000; },
                                              [](Call& c) { c.bits = 0; },
                                              [](Call& c) { c.bits = 257; },
                                              [](Call& c) { c.n = 1; },
                                              [](Call& c) { c.n = 1000; },
                                              [](Call& c) { c.end = UINT64_MAX; },
                                              [](Call& c) { c.options = kPow, c.d = nullptr; }};
  for (const auto mistake : mistakes) {
    Call call;
    mistake(call);
    BOOST_TEST(call.Run() == SPACEMESH_API_ERROR_INVALID_PARAMETER);
    BOOST_TEST(call.labels == Bytes(call.labels.size(), 0xee));
  }
}

BOOST_AUTO_TEST_CASE(the_solution_is_the_lowest_in_the_range) {
  const Bytes hashes = HostHashes(16, 1000);
  uint64_t lowest = 100;
  while (hashes.at(32 * lowest) >= 4) ++lowest;
  for (provider = 1; provider <= 2; ++provider) {
    start = 100;
    difficulty[0] = 4;
    options = kLeaves | kPow | SPACEMESH_API_THROTTLED_MODE;
    BOOST_TEST(Run() == SPACEMESH_API_POW_SOLUTION_FOUND);
    BOOST_TEST((index == lowest && computed == 900 && rate > 0));
    BOOST_TEST(std::ranges::equal(std::span(labels).first(32 * computed),
                                  std::span(hashes).subspan(3200)));
    options = kPow;
    BOOST_TEST(Run() == SPACEMESH_API_POW_SOLUTION_FOUND);
    BOOST_TEST((index == lowest && computed == lowest - 99));
    difficulty[0] = 0;
    BOOST_TEST(Run() == SPACEMESH_API_ERROR_NONE);
    BOOST_TEST((index == UINT64_MAX && computed == 900));
  }
}

BOOST_AUTO_TEST_CASE(stop_cancels_running_and_queued_calls_but_no_later_one) {
  BOOST_TEST(stop(0) == SPACEMESH_API_ERROR_NONE);
  std::array<Call, 3> calls;
  std::vector<std::future<int>> statuses;
  for (Call& call : calls) {
    call.provider = statuses.size() == 2 ? 2 : 1;
    call.labels.resize(size_t{32} << 20);
    call.out = call.labels.data();
    call.end = (1 << 20) - 1;
    call.n = 1024;
    statuses.push_back(std::async(std::launch::async, &Call::Run, &call));
  }
  for (size_t i = 0; i < calls.size(); ++i) {
    while (statuses[i].wait_for(std::chrono::milliseconds(300)) != std::future_status::ready) {
      BOOST_TEST(stop(60000) == SPACEMESH_API_ERROR_NONE);
    }
    BOOST_TEST(statuses[i].get() == SPACEMESH_API_ERROR_CANCELED);
    const uint64_t count = calls.at(i).computed;
    calls.at(i).labels.resize(32 * count);
    if (count != 0) BOOST_TEST(calls.at(i).labels == HostHashes(1024, count));
  }
  BOOST_TEST(spacemesh_api_stop_inprogress() == 0);
  BOOST_TEST(Run() == SPACEMESH_API_ERROR_NONE);
  BOOST_TEST(labels == HostHashes(16, 1000));
}

BOOST_AUTO_TEST_CASE(a_call_stays_cancelled_after_its_stop_times_out) {
  options = kPow;
  end = UINT64_MAX;
  auto status = std::async(std::launch::async, &Call::Run, this);
  // With no time to wait, a stop succeeds only until the call has begun.
  int stopped = SPACEMESH_API_ERROR_NONE;
  while (stopped == SPACEMESH_API_ERROR_NONE &&
         status.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    stopped = stop(0);
  }
  BOOST_TEST(status.get() == SPACEMESH_API_ERROR_CANCELED);
}

BOOST_AUTO_TEST_CASE(a_faulty_device_is_an_error_until_a_shutdown) {
  Inject({.kind = Fault::Kind::kZeros});
  BOOST_TEST(Run() == SPACEMESH_API_ERROR);
  BOOST_TEST(computed == 0U);
  Inject({});
  BOOST_TEST(Run() == SPACEMESH_API_ERROR);
  spacemesh_api_shutdown();
  BOOST_TEST(Run() == SPACEMESH_API_ERROR_NONE);
}

BOOST_AUTO_TEST_CASE(unit_test_entry_points) {
  Bytes key(72);
  key[35] = 9;  // In the position, which is ignored.
  labels.resize(size_t{32} * 128);
  BOOST_TEST(unit_test_hash(1, key.data(), labels.data()) == 128);
  BOOST_TEST(Sha256(labels) == "afa26f93702a47c64dcca9de2c2805d13ab193c4110f35a93c5bbbd374ca8381");
  Bytes packed(3, 0xee);
  BOOST_TEST(unit_test_bit_stream(2, labels.data(), 1, packed.data(), 12) == 2);
  BOOST_TEST(Hex(packed) == fmt::format("{:02x}{:02x}ee", labels[0], labels[1] & 15));
  BOOST_TEST(unit_test_hash(3, key.data(), labels.data()) == -1);
  BOOST_TEST(unit_test_bit_stream(0, labels.data(), 1, packed.data(), 12) == -1);
}

BOOST_AUTO_TEST_SUITE_END()

// With one card that both APIs reach.
BOOST_FIXTURE_TEST_SUITE(gpu_setup_dual, Call)

BOOST_AUTO_TEST_CASE(a_card_is_listed_once_unless_asked) {
  BOOST_TEST(Classes() == "1:4 2:1 ");
  setenv("SPACEMESH_DUAL_ENABLED", "1", 1);
  BOOST_TEST(Classes() == "1:2 2:4 3:1 ");
  setenv("SPACEMESH_PROVIDERS_DISABLED", "opencl", 1);
  BOOST_TEST(Classes() == "1:2 2:1 ");
  BOOST_TEST(Run() == SPACEMESH_API_ERROR_NONE);
  BOOST_TEST(labels == HostHashes(16, 1000));
}

BOOST_AUTO_TEST_SUITE_END()
