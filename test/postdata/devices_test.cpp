#include <atomic>
#include <future>
#include <thread>

#include "shims/opencl_faults.hpp"
#include "support/dataset.hpp"

using namespace kiln;
using namespace kiln::test;
using Kind = Fault::Kind;

namespace {

// Meson runs this with two pocl devices.
struct TwoDevices : Dataset {
  TwoDevices() {
    for (uint32_t i = 0; i < 2; ++i) {
      owners.at(i) = MakeContext(OpenClProvider(i), logs.at(i).options());
      devices.at(i) = owners.at(i).get();
    }
    options.contexts = devices.data();
    options.context_count = 2;
    options.max_chunk = 100;
    Inject({});
  }
  ~TwoDevices() { Inject({}); }

  // In the job's first shift.
  [[nodiscard]] uint64_t Delivered(size_t device) const {
    const std::string text = logs.at(device).text();
    return std::stoull(text.substr(text.find("delivered ") + 10));
  }

  std::array<Log, 2> logs;
  std::array<UniqueContext, 2> owners;
  std::array<kiln_context*, 2> devices{};
  kiln_postdata_options options = Options();
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(postdata_devices, TwoDevices)

BOOST_AUTO_TEST_CASE(unequal_devices_share_the_work) {
  Inject({.kind = Kind::kSlow, .device = 1});
  Check(kiln_postdata_init(&options));
  ExpectKnownData();
  BOOST_TEST(Delivered(0) > 0U);
  BOOST_TEST(Delivered(1) > 0U);
  BOOST_TEST(Delivered(0) + Delivered(1) == 5005U);
}

BOOST_AUTO_TEST_CASE(only_the_chosen_device_is_opened) {
  options.contexts = &devices[1];
  options.context_count = 1;
  Check(kiln_postdata_init(&options));
  ExpectKnownData();
  BOOST_TEST(ContextsOpened(0) == 0U);
  BOOST_TEST(ContextsOpened(1) == 1U);
}

BOOST_AUTO_TEST_CASE(the_job_goes_on_without_a_device_that_is_broken_from_the_start) {
  Inject({.kind = Kind::kZeros, .device = 0});
  Check(kiln_postdata_init(&options));
  ExpectKnownData();
  BOOST_TEST(Contains(notices, "going on without a device: provider 0"));
}

BOOST_AUTO_TEST_CASE(the_job_goes_on_without_a_device_whose_lane_fails_later) {
  Inject({.kind = Kind::kWrongLane, .first_batch = 3, .device = 1, .lane = 5, .lanes = UINT32_MAX});
  // On a busy machine, the sound device may finish before the other has reached its fault.
  const std::string dropped = "going on without a device: provider 1";
  for (int job = 0; job < 20 && notices.find(dropped) == std::string::npos; ++job) {
    fs::remove_all(path);
    Check(kiln_postdata_init(&options));
    ExpectKnownData();
  }
  BOOST_TEST(Contains(notices, dropped));
}

BOOST_AUTO_TEST_CASE(a_lone_device_that_fails_leaves_only_valid_labels) {
  Dataset whole;
  whole.Init();
  options.context_count = 1;
  for (const Kind kind : {Kind::kWrongLane, Kind::kLost}) {
    owners[0] = MakeContext(OpenClProvider(0));
    devices[0] = owners[0].get();
    fs::remove_all(path);
    Inject({.kind = kind, .first_batch = 8, .lane = 5, .lanes = UINT32_MAX, .code = -2});
    EXPECT_FAILURE(kiln_postdata_init(&options), KILN_ERROR_DEVICE, "no longer used");
    const std::string stored = ReadFile(File(0));
    BOOST_TEST((!stored.empty() && stored.size() < 16384));
    BOOST_TEST(ReadFile(whole.File(0)).starts_with(stored));
  }
}

BOOST_AUTO_TEST_CASE(verifying_on_both_names_the_flipped_bit) {
  Init();
  Overwrite(File(3), 7001, {static_cast<char>(ReadFile(File(3)).at(7001) ^ 1)});
  std::string found;
  auto sampling = Sized<kiln_postdata_sampling>();
  sampling.percent = 100;
  sampling.user_data = &found;
  sampling.finding = [](void* text, const kiln_postdata_finding* finding) {
    *static_cast<std::string*>(text) += fmt::format("{}@{}", finding->name, finding->offset);
  };
  BOOST_TEST(kiln_postdata_verify(&options, &sampling, nullptr) == KILN_ERROR_DAMAGED);
  BOOST_TEST(found == "postdata_3.bin@6992");
}

BOOST_AUTO_TEST_CASE(a_stalled_writer_stalls_the_device) {
  constexpr uint64_t kMaxAhead = 600000;  // Four stretches, of the three million labels.
  options.context_count = 1;
  options.max_chunk = 0;
  options.units = 3000;
  const UniqueControl control = MakeControl();
  options.control = control.get();
  // Callbacks run on the writing thread. This one holds it until the device stops by itself.
  Inject({.kind = Kind::kSlow});
  on_progress = [&](const kiln_postdata_progress& progress) {
    if (progress.labels_done == 0) return;
    for (uint64_t seen = 0; std::exchange(seen, FaultsInjected()) != FaultsInjected();) {
      std::this_thread::sleep_for(std::chrono::milliseconds(500));
    }
    kiln_control_cancel(control.get());
  };
  BOOST_TEST(kiln_postdata_init(&options) == KILN_ERROR_CANCELLED);
  BOOST_TEST(Delivered(0) < kMaxAhead);
}

BOOST_AUTO_TEST_CASE(pausing_and_throttling_leave_the_output_unchanged) {
  const UniqueControl control = MakeControl();
  options.control = control.get();
  Check(kiln_control_throttle(control.get(), 50));
  std::atomic<bool> paused = false;
  on_progress = [&](const kiln_postdata_progress& /*progress*/) {
    if (!paused) kiln_control_pause(control.get());
    paused = true;
  };
  auto job = std::async(std::launch::async, kiln_postdata_init, &options);
  while (!paused) std::this_thread::yield();
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  BOOST_TEST(State().stored_labels == 0U);
  kiln_control_resume(control.get());
  BOOST_TEST(job.get() == KILN_OK);
  ExpectKnownData();
}

BOOST_AUTO_TEST_SUITE_END()
